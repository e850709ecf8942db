// `counterfoil/http` on the queue entry, against a real server.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { holdRequestLimits } from "../../support/clock.js";
import { deferred } from "../../support/deferred.js";
import { browserTest } from "../../support/index.js";
import { startServer } from "../../support/server.js";
import { join } from "../../support/sessions.js";

const answer = (status, headers, body) => (response) => response.writeHead(status, headers).end(body);

/**
 * A tab with `send(name, options)`, which gives a handler, and `tryOnce(name, options)`, which runs one
 * job in a queue of that name. Its request goes to /api/name, where `answers[name]` is waiting.
 */
async function sendingTab({ newTab, server, store }, answers) {
  const requests = [];
  for (const [name, respond] of Object.entries(answers)) {
    server.route(`/api/${name}`, async (request, response) => {
      requests.push({ headers: request.headers, body: await text(request) });
      respond(response, requests.length);
    });
  }
  const tab = await newTab();
  await tab.run(async () => {
    globalThis.counterfoil = await import("counterfoil/queue");
    globalThis.sender = (await import("counterfoil/http")).sender;
    globalThis.send = (queue, name, options) =>
      sender(queue, {
        request: ({ payload }) => new Request(`/api/${name}`, { method: "POST", body: payload }),
        ...options,
      });
    globalThis.tryOnce = async (name, options) => {
      // With one attempt, a job that is not dead afterwards was spared. The backoff outlasts the test.
      const queue = db.queue(name, { maxAttempts: 1, backoff: { baseMs: 300_000 } });
      const { id } = await queue.add("sale");
      // With the clock stopped, a pause's end gives its length exactly.
      const [now, nowMs] = [Date.now, Date.now()];
      Date.now = () => nowMs;
      await queue.drain(send(queue, name, options));
      const { paused } = await queue.health();
      Date.now = now;
      const pause = paused?.cause === "rateLimited" ? paused.until - nowMs : (paused?.cause ?? null);
      const { state, failures, result = null, lastError, uid } = await queue.get(id);
      return { state, failures, result, pause, details: lastError?.details, error: lastError, uid };
    };
  });
  return { tab: await join(tab, store, { queue: { backoff: { baseMs: 5, maxMs: 20 } } }), requests };
}

/** Tries each of `cases`, a name's `[answer, outcome]`, and compares the fields that its outcome has. */
async function assertOutcomes(context, cases, more = {}) {
  const answers = Object.fromEntries(Object.entries(cases).map(([name, [respond]]) => [name, respond]));
  const { tab } = await sendingTab(context, { ...answers, ...more });
  for (const [name, [, expected]] of Object.entries(cases)) {
    const outcome = await tab.run((name) => tryOnce(name), name);
    assert.deepEqual({ ...outcome, name }, { ...outcome, name, ...expected });
  }
}

const done = (result) => ({ state: "done", failures: 0, pause: null, result });
const retried = { state: "delayed", failures: 1, pause: null };
const paused = (pause) => ({ state: "delayed", failures: 1, pause });
const html = { "Content-Type": "text/html" };

const telling = (status, body) => ({ ...retried, details: { status, body } });

browserTest("a 2xx completes the job, unless it is a web page or reports an error", (context) => {
  const refusals = [
    '{"errors":[{"message":"No"}]}',
    '{"error":"No"}',
    '{"error":{"code":1}}',
    '{"ok":false}',
    '{"error":"N',
  ];
  const harmless = { id: 7, error: null, errors: [] };
  return assertOutcomes(context, {
    json: [answer(201, {}, '{ "id": 7 }'), done({ id: 7 })],
    text: [answer(201, html, "Created"), done("Created")],
    plain: [answer(200, { "Content-Type": "text/plain" }, "OK"), done("OK")],
    empty: [answer(204), done(null)],
    blank: [answer(200, html, "\n"), done(null)],
    mislabelled: [answer(200, html, JSON.stringify(harmless)), done(harmless)],
    portal: [answer(200, html, "Sign in to Hotel Wi-Fi"), retried],
    acceptedPage: [answer(202, html, "<!DOCTYPE html><p>Sign in"), retried],
    proxiedPage: [answer(203, {}, '<!-- Portal -->\n<html lang="en"><p>Sign in'), retried],
    acceptedText: [answer(202, html, "Accepted"), done("Accepted")],
    createdPage: [answer(201, html, "<html>Created"), done("<html>Created")],
    unlabelledPortal: [answer(200, {}, "<!DOCTYPE html><p>Sign in"), retried],
    ...Object.fromEntries(
      refusals.map((body, index) => [`refusal${index}`, [answer(200, {}, body), telling(200, body)]]),
    ),
  });
});

browserTest("a 200 in HTML is retried with an error that tells how to mend the server", async (context) => {
  const { tab } = await sendingTab(context, { express: answer(200, html, "OK") });
  const { state, error } = await tab.run(() => tryOnce("express"));
  assert.equal(state, "delayed");
  assert.match(error.message, /JSON, 201 or 204.*judge/);
});

browserTest(
  "an answer after a redirect neither completes the job nor kills it, unless it is a 201",
  async (context) => {
    const to = (status, name) => answer(status, { Location: `/api/${name}?secret=1` });
    const { tab } = await sendingTab(context, {
      ...{ moved: to(301, "list"), found: to(302, "list"), other: to(303, "list"), lost: to(302, "bad") },
      ...{ kept: to(307, "created"), list: answer(200, {}, "[]"), bad: answer(400), created: answer(201) },
    });
    for (const name of ["moved", "found", "other", "lost"]) {
      const { state, error } = await tab.run((name) => tryOnce(name), name);
      assert.equal(state, "delayed", name);
      assert.match(error.message, /redirect to http:\S+\/api\/(list|bad),/);
    }
    assert.equal((await tab.run(() => tryOnce("kept"))).state, "done");
  },
);

browserTest("only an answer about the job makes it dead, whatever maxAttempts is", (context) => {
  const dead = (status, body) => ({ state: "dead", pause: null, details: { status, body } });
  const passing = [304, 402, 403, 404, 405, 408, 409, 419, 421, 425, 431, 500, 502, 503, 504];
  return assertOutcomes(context, {
    ...Object.fromEntries(passing.map((code) => [code, [answer(code), retried]])),
    ...Object.fromEntries(
      [400, 410, 413, 415, 422].map((code) => [code, [answer(code, {}, "Nö"), dead(code, "Nö")]]),
    ),
    401: [answer(401), { state: "ready", failures: 0, pause: "signedOut" }],
    long: [answer(400, {}, "x".repeat(100_000)), dead(400, "x".repeat(65_536))],
    dropped: [(response) => response.destroy(), retried],
    cut: [(response) => response.writeHead(200).write("{", () => response.destroy()), retried],
  });
});

browserTest("judge sees each answer first, may read it, and may leave it to the default", async (context) => {
  const verdicts = ["done", "retry", "dead", "signedOut", "nonsense"];
  const answers = Object.fromEntries(verdicts.map((verdict) => [verdict, answer(409, {}, verdict)]));
  const { tab } = await sendingTab(context, { ...answers, left: answer(200) });
  const outcomes = await tab.run(
    async (names) => {
      const judge = async (response) => (await response.text()) || undefined;
      const accept = async (response) => `accepted ${await response.text()}`;
      const outcomes = [];
      for (const name of names) {
        const { state, result, pause, error } = await tryOnce(name, { judge, accept });
        outcomes.push([state, result ?? pause ?? error?.details?.body ?? error?.message ?? null]);
      }
      return outcomes;
    },
    [...verdicts, "left"],
  );
  assert.match(outcomes[4].pop(), /judge must give .* not nonsense/);
  assert.deepEqual(outcomes, [
    ["done", null],
    ["delayed", "retry"],
    ["dead", "dead"],
    ["ready", "signedOut"],
    ["delayed"],
    ["done", "accepted "],
  ]);
});

browserTest("a job that always gets 429 shows it, and holds up no other", async (context) => {
  const sales = (response) =>
    answer(requests.at(-1).body === "tea" ? 429 : 204, { "Retry-After": "1" })(response);
  const { tab, requests } = await sendingTab(context, { sales });
  const { lastError } = await tab.run(async () => {
    await fill("tea", "cake", "pie");
    jobs.work(send(jobs, "sales"));
    await Promise.all([jobs.settled(2), jobs.settled(3)]);
    return jobs.get(1);
  });
  assert.equal(lastError.details.status, 429);
});

browserTest("a 401 for a request from before resume makes no new pause", async (context) => {
  const held = deferred();
  const sales = (response, count) => (count === 1 ? held.resolve(response) : answer(204)(response));
  const { tab } = await sendingTab(context, { sales });
  await tab.run(async () => {
    globalThis.signOuts = 0;
    await fill("tea");
    jobs.work(send(jobs, "sales", { onSignedOut: () => signOuts++ }));
  });
  const response = await held.promise;
  await tab.run(() => jobs.resume());
  answer(401)(response);
  const seen = await tab.run(async () => {
    await until(async () => (await jobs.isPaused()) || (await jobs.get(1)).state === "done");
    return [await jobs.isPaused(), signOuts, reported().length];
  });
  assert.deepEqual(seen, [false, 0, 0]);
});

browserTest(
  "after a 401 a worker that starts tries one job at once, and success ends the pause",
  async (context) => {
    const sales = (response, count) => answer(count <= 2 ? 401 : 204)(response);
    const { tab } = await sendingTab(context, { sales });
    const seen = await tab.run(async () => {
      const slow = db.queue("jobs", { backoff: { baseMs: 300_000, maxMs: 300_000 } });
      await fill("tea", "cake", "pie");
      const seen = [];
      for (const concurrency of [1, 3, 3]) {
        const { done } = await slow.drain(send(slow, "sales"), { concurrency });
        seen.push([done, (await slow.health()).paused?.cause ?? null, reported().length]);
      }
      return seen;
    });
    assert.deepEqual(seen, [
      [0, "signedOut", 1],
      [0, "signedOut", 2],
      [3, null, 2],
    ]);
  },
);

browserTest(
  "a request that hangs is given up after 30 s, and a large body gets time for its size",
  async (context) => {
    let arrival;
    const hangs = (response) => arrival.resolve(response);
    const { tab } = await sendingTab(context, { small: hangs, large: hangs });
    await holdRequestLimits(tab);
    for (const [name, size, seconds] of [
      ["small", 4, 30],
      ["large", 200_000, 50],
    ]) {
      arrival = deferred();
      await tab.run(
        (name, size) => {
          const request = () => new Request(`/api/${name}`, { method: "POST", body: new Uint8Array(size) });
          globalThis.trying = tryOnce(name, { request });
        },
        name,
        size,
      );
      await arrival.promise;
      const { state, error } = await tab.run(() => endLimits() ?? trying);
      assert.deepEqual([state, error.name], ["delayed", "TimeoutError"]);
      assert.match(error.message, new RegExp(`within ${seconds} s`));
    }
  },
);

browserTest("a worker's own timeout uses up no attempt of a job that is being sent", async (context) => {
  const { tab } = await sendingTab(context, { hangs: () => {} });
  const job = await tab.run(async () => {
    const queue = db.queue("once", { maxAttempts: 1, backoff: { baseMs: 300_000 } });
    await queue.add("tea");
    await queue.drain(send(queue, "hangs"), { timeoutMs: 50 });
    return queue.get(1);
  });
  assert.deepEqual([job.state, job.failures], ["delayed", 1]);
});

browserTest("a stored File, bare or in a form, is handed to fetch as bytes", async (context) => {
  const { tab, requests } = await sendingTab(context, { photos: answer(204) });
  const areBytes = await tab.run(async () => {
    const areBytes = [];
    spyOn(globalThis, "fetch", (_, init) => void areBytes.push(init.body instanceof Uint8Array));
    await fill(...["bare", "in a form"].map((text) => new File([text], "roof.jpg", { type: "image/jpeg" })));
    const request = ({ id, payload }) => {
      const form = new FormData();
      form.append("photo", payload);
      return new Request("/api/photos", { method: "POST", body: id === 1 ? payload : form });
    };
    await jobs.drain(sender(jobs, { request }));
    return areBytes;
  });
  const [bare, { headers, body }] = requests;
  const form = await new Response(body, { headers: { "Content-Type": headers["content-type"] } }).formData();
  assert.deepEqual([bare.body, bare.headers["content-type"]], ["bare", "image/jpeg"]);
  assert.deepEqual([await form.get("photo").text(), areBytes], ["in a form", [true, true]]);
});

browserTest("a preflight that does not allow the key is named, and no-cors is refused", async (context) => {
  const [other, methods] = [await startServer(), []];
  context.t.after(() => other.close());
  for (const allowed of ["Content-Type", "Idempotency-Key"]) {
    other.route(`/${allowed}`, (request, response) => {
      methods.push(request.method);
      answer(204, { "Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": allowed })(response);
    });
  }
  const { tab } = await sendingTab(context, {});
  const attempt = (name, path, mode) =>
    tab.run(
      (name, url, mode) => tryOnce(name, { request: () => new Request(url, { method: "POST", mode }) }),
      name,
      `${other.origin}/${path}`,
      mode,
    );
  const blocked = await attempt("blocked", "Content-Type", "cors");
  const opaque = await attempt("opaque", "Idempotency-Key", "no-cors");
  const allowed = await attempt("allowed", "Idempotency-Key", "cors");
  assert.match(blocked.error.message, /Idempotency-Key in Access-Control-Allow-Headers/);
  assert.match(opaque.error.message, /refuses the mode "no-cors"/);
  assert.deepEqual([blocked.state, opaque.state, allowed.state], ["delayed", "delayed", "done"]);
  assert.deepEqual(methods, ["OPTIONS", "OPTIONS", "POST"]);
});

browserTest(
  "429 and 503 pause for their Retry-After, by the server's clock and for an hour at most",
  (context) => {
    const asking = (status, wait) =>
      answer(status, { Date: "Wed, 01 Jan 2020 00:00:00 GMT", "Retry-After": wait });
    return assertOutcomes(context, {
      seconds: [asking(429, "90"), paused(90_000)],
      unavailable: [asking(503, "30"), paused(30_000)],
      fraction: [asking(429, "1.5"), paused(1_500)],
      repeated: [asking(429, ["7", "7"]), paused(7_000)],
      date: [asking(503, "Wed, 01 Jan 2020 00:02:00 GMT"), paused(120_000)],
      oldDate: [asking(429, "Wednesday, 01-Jan-20 00:02:00 GMT"), paused(120_000)],
      zonelessDate: [asking(429, "Wed Jan  1 00:02:00 2020"), paused(120_000)],
      past: [asking(429, "Tue, 31 Dec 2019 00:00:00 GMT"), paused(1_000)],
      now: [asking(429, "0"), paused(1_000)],
      week: [asking(429, "604800"), paused(3_600_000)],
      negative: [asking(429, "-5"), paused(5_000)],
      unsaid: [answer(429), paused(5_000)],
      unreadable: [asking(503, "soon"), retried],
      otherStatus: [asking(500, "90"), retried],
    });
  },
);

browserTest(
  "a 401 pauses the queue and spends nothing, and the job goes on after a sign-in",
  async (context) => {
    const sales = (response, count) => answer(count === 1 ? 401 : 204)(response);
    const { tab, requests } = await sendingTab(context, { sales });
    const whileOut = await tab.run(async () => {
      await fill("tea", "cake");
      await db.queue("jobs", { backoff: { baseMs: 300_000, maxMs: 300_000 } }).counts();
      await new Promise((onSignedOut) => jobs.work(send(jobs, "sales", { onSignedOut })));
      await db.idle();
      return [await jobs.isPaused(), (await jobs.counts()).ready];
    });
    assert.deepEqual([...whileOut, requests.length], [true, 2, 1]);
    assert.equal(
      (
        await tab.run(() =>
          jobs
            .resume()
            .then(db.idle.bind(db))
            .then(() => jobs.get(1)),
        )
      ).failures,
      0,
    );
    assert.deepEqual(
      requests.map(({ body }) => body),
      ["tea", "tea", "cake"],
    );
  },
);

browserTest("a job whose answer is lost is sent again under the same key", async (context) => {
  const sales = (response, count) => (count < 3 ? response.destroy() : response.end('"stored"'));
  const { tab, requests } = await sendingTab(context, { sales });
  const job = await tab.run(async () => {
    jobs.work(send(jobs, "sales"));
    await fill("tea");
    return jobs.settled(1);
  });
  assert.deepEqual([job.state, job.result], ["done", "stored"]);
  assert.deepEqual(
    requests.map(({ headers, body }) => [headers["idempotency-key"], body]),
    Array(3).fill([`"${job.uid}"`, "tea"]),
  );
});

browserTest("the job's signal ends a request that hangs, and so does the request's own", async (context) => {
  let onArrival;
  const arrival = () => new Promise((resolve) => (onArrival = resolve));
  const hangs = (response) => onArrival({ closed: new Promise((resolve) => response.on("close", resolve)) });
  const { tab } = await sendingTab(context, { hangs });
  let arriving = arrival();
  await tab.run(() => fill("tea").then(() => void jobs.work(send(jobs, "hangs"))));
  const { closed } = await arriving;
  await tab.run(() => jobs.cancel(1));
  await closed;

  arriving = arrival();
  await tab.run(() => {
    globalThis.own = new AbortController();
    globalThis.trying = tryOnce("hangs", {
      request: () => new Request("/api/hangs", { method: "POST", signal: own.signal }),
    });
  });
  await arriving;
  assert.equal(
    (
      await tab.run(() => {
        own.abort();
        return trying;
      })
    ).state,
    "delayed",
  );
});

browserTest("a request keeps its own key and policy, and accept decides the result", async (context) => {
  const respond = answer(200, {}, "stored");
  const { tab, requests } = await sendingTab(context, { own: respond, refused: respond });
  const [own, refused] = await tab.run(async () => {
    const init = { method: "PUT", headers: { "idempotency-key": "mine" }, referrerPolicy: "no-referrer" };
    return [
      await tryOnce("own", {
        request: async () => new Request("/api/own", init),
        accept: async (response, job) => `${await response.text()} ${job.payload}`,
      }),
      await tryOnce("refused", { accept: () => Promise.reject(new Error("Not ours")) }),
    ];
  });
  assert.deepEqual(
    [own.result, refused.state, refused.error.message],
    ["stored sale", "delayed", "Not ours"],
  );
  assert.deepEqual(
    [requests[0].headers["idempotency-key"], requests[0].headers.referer],
    ["mine", undefined],
  );
});

browserTest("sender names a bad argument", { browsers: ["chromium"] }, async (context) => {
  const { tab } = await sendingTab(context, {});
  const { codes, messages } = await tab.run(async () => {
    const request = () => "/api/sales";
    const bad = [
      ["jobs", { request }],
      [jobs],
      [jobs, { request, accept: true }],
      [jobs, { request, onSignOut() {} }],
    ];
    const codes = await Promise.all(bad.map((given) => codeOf((async () => sender(...given))())));
    const job = await jobs.add("sale").then(() => jobs.claim());
    const misuses = [
      sender(jobs, { request })(job),
      sender(jobs, { request: () => new Response() })(job),
      sender(jobs, { request })([job]),
    ];
    return { codes, messages: await Promise.all(misuses.map((run) => run.catch(({ message }) => message))) };
  });
  assert.deepEqual(codes, Array(4).fill("INVALID_ARGUMENT"));
  assert.match(messages[0], /must give a Request/);
  assert.match(messages[1], /must give a Request/);
  assert.match(messages[2], /not to workBatches/);
});
