// `counterfoil/http` on the queue entry, against a real server.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { browserTest } from "../../support/index.js";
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
      const queue = db.queue(name, { backoff: { baseMs: 300_000 } });
      const { id } = await queue.add("sale");
      let pause = null;
      // The pause is made endless, so that no second try follows on a slow machine.
      const stretched = {
        pause(given) {
          pause = given?.forMs ?? "until resumed";
          return queue.pause();
        },
      };
      await queue.drain(send(stretched, name, options));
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
const paused = (pause) => ({ state: "ready", failures: 0, pause });
const html = { "Content-Type": "text/html" };

browserTest("a 2xx completes the job, unless it is a portal's", (context) =>
  assertOutcomes(
    context,
    {
      json: [answer(201, {}, '{ "id": 7 }'), done({ id: 7 })],
      empty: [answer(204), done(null)],
      blank: [answer(200, {}, "\n"), done(null)],
      seeOther: [answer(303, { Location: "/api/json" }), done({ id: 7 })],
      portal: [answer(200, html, "<h1>Sign in to Hotel Wi-Fi</h1>"), retried],
      redirectedToPortal: [answer(302, { Location: "/api/blankPage" }), retried],
    },
    { blankPage: answer(200, html) },
  ),
);

browserTest("passing failures are retried, and other refusals make the job dead", (context) => {
  const dead = (status, body) => ({ state: "dead", pause: null, details: { status, body } });
  return assertOutcomes(context, {
    ...Object.fromEntries(
      [304, 408, 409, 425, 500, 502, 503, 504].map((code) => [code, [answer(code), retried]]),
    ),
    ...Object.fromEntries(
      [400, 403, 404, 413, 422].map((code) => [code, [answer(code, {}, "Nö"), dead(code, "Nö")]]),
    ),
    long: [answer(400, {}, "x".repeat(100_000)), dead(400, "x".repeat(65_536))],
    dropped: [(response) => response.destroy(), retried],
    cut: [(response) => response.writeHead(200).write("{", () => response.destroy()), retried],
  });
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
