// `work` and `drain`.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs, pick, runJoined } from "../../support/sessions.js";

const slowRetries = { queue: { backoff: { baseMs: 1e7, maxMs: 1e7 } } };

browserTest("a worker claims no more jobs than it has free handlers", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill(...Array(8).keys());
    const finishers = [];
    const worker = jobs.work(() => new Promise((finish) => finishers.push(finish)), { concurrency: 3 });
    const snapshot = async () => {
      await quiet();
      const { running, done } = await jobs.counts();
      return { started: finishers.length, running, done };
    };
    const before = await snapshot();
    finishers[1]("second");
    const after = await snapshot();

    let hasStopped = false;
    const stopped = worker.stop().then(() => (hasStopped = true));
    await quiet();
    const stoppedEarly = hasStopped;
    for (const finish of finishers) finish();
    await stopped;
    const { running, done } = await jobs.counts();
    await worker[Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose")]();
    return { before, after, stoppedEarly, atStop: { running, done }, end: await snapshot() };
  });
  assert.deepEqual(seen, {
    before: { started: 3, running: 3, done: 0 },
    after: { started: 4, running: 3, done: 1 },
    stoppedEarly: false,
    atStop: { running: 0, done: 4 },
    end: { started: 4, running: 0, done: 4 },
  });
});

browserTest("drain tells what it did and what remains", async (context) => {
  const { report, runAt, empty } = await runJoined(context, slowRetries, async () => {
    const empty = await jobs.drain(() => {});
    await fill("held", "good", "buried");
    await jobs.claim();
    await jobs.addMany(["bad", "blocked"].map((payload) => ({ payload, group: "g" })));
    const report = await jobs.drain(async (job) => {
      if (job.payload === "bad") throw new Error("no");
      if (job.payload === "buried") await job.fail("no", { retry: false });
      if (job.payload === "good") await jobs.add("follow-up");
    });
    return { empty, report, runAt: (await jobs.get(4)).runAt };
  });
  assert.deepEqual(empty, { done: 0, failed: 0, remaining: 0, nextRunAt: null });
  assert.deepEqual(report, { done: 2, failed: 2, remaining: 3, nextRunAt: runAt });
});

browserTest("two overlapping drains run each of five slow jobs once", async (context) => {
  const tabs = await joinedTabs(context, 2);
  await tabs[0].run(() => fill(1, 2, 3, 4, 5));
  const drain = async () => {
    const ran = [];
    await jobs.drain(async ({ id }) => {
      ran.push(id);
      await until(async () => {
        const { running, done } = await jobs.counts();
        return running + done >= 2;
      });
    });
    return ran;
  };
  const runs = await Promise.all(tabs.map((tab) => tab.run(drain)));
  assert.ok(runs.every((ran) => ran.length > 0));
  assert.deepEqual(runs.flat().sort(), [1, 2, 3, 4, 5]);
});

browserTest("a signal stops a worker as stop does, and drain rejects with its reason", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill(1, 2, 3);
    const stopping = (controller) => async (job) => {
      controller.abort("enough");
      await quiet();
      return job.signal.aborted;
    };
    const [first, second] = [new AbortController(), new AbortController()];
    const reasons = [await codeOf(jobs.drain(stopping(first), { signal: first.signal }))];
    reasons.push(await codeOf(jobs.drain(() => {}, { signal: AbortSignal.abort("before") })));
    jobs.work(stopping(second), { signal: second.signal });
    await jobs.settled(2);
    await quiet();
    return { reasons, jobs: (await jobs.list()).items.map(({ state, result }) => [state, result]) };
  });
  assert.deepEqual(seen, {
    reasons: ["enough", "before"],
    jobs: [
      ["done", false],
      ["done", false],
      ["ready", undefined],
    ],
  });
});

browserTest("a group keeps its order through a failure, and the retry fires unprompted", async (context) => {
  const queue = { backoff: { baseMs: 300, jitter: 0 } };
  const runs = await runJoined(context, { queue }, async () => {
    await jobs.addMany(["insert", "update"].map((payload) => ({ payload, group: "g" })));
    const runs = [];
    return new Promise((resolve) => {
      const handler = ({ payload }) => {
        if (runs.push({ payload, at: Date.now() }) === 1) throw new Error("once");
        if (payload === "update") resolve(runs);
      };
      jobs.work(handler, { concurrency: 4 });
    });
  });
  assert.deepEqual(
    runs.map(({ payload }) => payload),
    ["insert", "insert", "update"],
  );
  const waitedMs = runs[1].at - runs[0].at;
  assert.ok(waitedMs >= 295 && waitedMs < 50_000, `waited ${waitedMs} ms`);
});

browserTest("a job added just as a worker finds nothing runs with no other trigger", async (context) => {
  const [producer, consumer] = await joinedTabs(context, 2);
  await consumer.run(() => {
    // Told before the job is settled, the producer adds the next one as the worker looks again.
    const channel = new BroadcastChannel("ran");
    jobs.work(({ payload }) => channel.postMessage(payload));
  });
  const ran = await producer.run(async () => {
    globalThis.channel = new BroadcastChannel("ran");
    const ran = [];
    for (let round = 0; round < 60; round++) {
      const heard = new Promise((resolve) => channel.addEventListener("message", resolve, { once: true }));
      if (round % 4 > 0) await sleep(round % 4);
      jobs.add(round);
      ran.push((await heard).data);
    }
    return ran;
  });
  assert.deepEqual(ran, [...Array(60).keys()]);
});

browserTest("a handler may throw anything, and only its own job fails", async (context) => {
  const { report, jobs } = await runJoined(context, { queue: { maxAttempts: 1 } }, async () => {
    const revoked = Proxy.revocable({}, {});
    revoked.revoke();
    const circular = {};
    circular.self = circular;
    const hostile = new Proxy({}, { get: () => JSON.parse("{") });
    const thrown = [
      ...[new TypeError("plain"), new DOMException("gone", "NotFoundError"), "text", { status: 500 }],
      ...[undefined, null, 0, 7n, Symbol("odd"), () => {}, Object.create(null), circular],
      ...[revoked.proxy, hostile, "\ud800", new Error("x".repeat(1e6)), { name: 1, message: {} }],
    ];
    await fill(...thrown.keys(), ...thrown.keys(), "good");
    const report = await jobs.drain(({ id, payload }) => {
      if (payload === "good") return;
      if (id > thrown.length) return Promise.reject(thrown[payload]);
      throw thrown[payload];
    });
    return { report, jobs: (await jobs.list({ state: "dead" })).items };
  });
  assert.deepEqual(report, { done: 1, failed: 34, remaining: 0, nextRunAt: null });
  assert.deepEqual(
    jobs.slice(0, 5).map(({ lastError }) => `${lastError.name}: ${lastError.message}`),
    ["TypeError: plain", "NotFoundError: gone", "Error: text", 'Error: {"status":500}', "Error: undefined"],
  );
  for (const { lastError } of jobs)
    assert.ok(lastError.message.length > 0 && lastError.message.length <= 4_096);
});

browserTest("a handler that never returns times out, and its claim is fenced", async (context) => {
  const seen = await runJoined(context, slowRetries, async () => {
    await fill("stuck");
    let stuck;
    const hang = (job) => {
      stuck = job;
      return forever();
    };
    const { failed } = await jobs.drain(hang, { timeoutMs: 50 });
    const { state, failures, lastError } = await jobs.get(1);
    await jobs.retry(1);
    await jobs.claim();
    const late = await codeOf(stuck.complete());
    return { failed, state, failures, error: lastError.message, reason: stuck.signal.reason.code, late };
  });
  assert.deepEqual(seen, {
    failed: 1,
    state: "delayed",
    failures: 1,
    error: "The handler ran past 50 ms.",
    reason: "TIMEOUT",
    late: "CLAIM_LOST",
  });
});

browserTest("a handler's own first settlement stands", async (context) => {
  const seen = await runJoined(context, slowRetries, async () => {
    const seconds = [];
    const handlers = [
      async (job) => {
        await job.complete("first");
        seconds.push(await codeOf(job.fail("second")));
        return "returned";
      },
      (job) => {
        job.complete("unawaited");
        codeOf(job.complete("second")).then((code) => seconds.push(code));
        return "returned";
      },
      async (job) => {
        await job.complete("first");
        throw new Error("afterwards");
      },
      (job) => job.release({ delayMs: 1e7 }),
    ];
    await fill(...handlers.keys());
    const report = await jobs.drain((job) => handlers[job.payload](job));
    const outcomes = (await jobs.list()).items.map(({ state, result, failures }) => [
      state,
      result,
      failures,
    ]);
    return { report, seconds, outcomes, errors: reported().map(({ cause }) => cause.message) };
  });
  assert.deepEqual(pick(seen.report, "done", "failed"), { done: 3, failed: 0 });
  assert.deepEqual(seen.seconds, ["CLAIM_LOST", "CLAIM_LOST"]);
  assert.deepEqual(seen.errors, ["afterwards"]);
  assert.deepEqual(seen.outcomes, [
    ["done", "first", 0],
    ["done", "unawaited", 0],
    ["done", "first", 0],
    ["delayed", undefined, 0],
  ]);
});

browserTest("a result that cannot be stored makes its job dead, and is reported", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    // structuredClone takes a module, and IndexedDB does not.
    const module = new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
    const results = ["fine", new Response("a common slip"), module, "fine"];
    await fill(...results.keys());
    let runs = 0;
    const handler = ({ payload }) => {
      runs++;
      return results[payload];
    };
    const { done, failed } = await jobs.drain(handler, { concurrency: 4 });
    const { items } = await jobs.list();
    return { runs, done, failed, items, codes: reported().map(({ code }) => code) };
  });
  assert.deepEqual(pick(seen, "runs", "done", "failed"), { runs: 4, done: 2, failed: 2 });
  assert.deepEqual(
    seen.items.map(({ state }) => state),
    ["done", "dead", "dead", "done"],
  );
  for (const { lastError } of seen.items.slice(1, 3)) assert.match(lastError.message, /cannot be stored/);
  assert.deepEqual(seen.codes, ["INVALID_ARGUMENT", "INVALID_ARGUMENT"]);
});

browserTest("cancel aborts a handler in another tab, and its worker goes on", async (context) => {
  const [worker, operator] = await joinedTabs(context, 2);
  await worker.run(async () => {
    await fill("endless", "quick");
    await new Promise((started) => {
      jobs.work(async ({ payload, signal }) => {
        started();
        if (payload === "endless") throw await aborted(signal);
      });
    });
  });
  const [cancelled, next] = await operator.run(async () => {
    await jobs.cancel(1);
    const next = await jobs.settled(2);
    return [await jobs.get(1), next];
  });
  assert.deepEqual([cancelled.state, cancelled.failures, next.state], ["cancelled", 0, "done"]);
  assert.deepEqual(await worker.run(() => reported()), []);
});

/** Only Chromium's network can be cut from outside. Elsewhere the page is told that it is. */
function setOffline(tab, browser, isOffline) {
  if (browser.name === "chromium") return tab.setOffline(isOffline);
  return tab.run((isOffline) => {
    Object.defineProperty(navigator, "onLine", { value: !isOffline, configurable: true });
    dispatchEvent(new Event(isOffline ? "offline" : "online"));
  }, isOffline);
}

browserTest("when the network returns to three working tabs, the one job runs once", async (context) => {
  const tabs = await joinedTabs(context, 3);
  for (const tab of tabs) {
    await setOffline(tab, context.browser, true);
    await tab.waitFor(() => !navigator.onLine);
    await tab.run(() => {
      globalThis.runs = 0;
      globalThis.worker = jobs.work(() => void runs++, { requireOnline: true });
    });
  }
  const offline = await tabs[0].run(async () => {
    await fill("sale");
    await quiet();
    return jobs.drain(() => {}, { requireOnline: true });
  });
  assert.deepEqual(offline, { done: 0, failed: 0, remaining: 1, nextRunAt: null });
  await Promise.all(tabs.map((tab) => setOffline(tab, context.browser, false)));
  const finish = async () => {
    await jobs.settled(1);
    await worker.stop();
    return runs;
  };
  assert.deepEqual((await Promise.all(tabs.map((tab) => tab.run(finish)))).sort(), [0, 0, 1]);
});

browserTest("with requireOnline, losing the network spends no attempt", async (context) => {
  const [tab] = await joinedTabs(context, 1, { queue: { maxAttempts: 3, backoff: { baseMs: 0 } } });
  await tab.run(async () => {
    await fill("sale");
    globalThis.runs = 0;
    const upload = async () => {
      if (++runs > 4) return;
      await new Promise((resolve) => addEventListener("offline", resolve, { once: true }));
      throw new TypeError("Failed to fetch");
    };
    jobs.work(upload, { requireOnline: true });
  });
  for (let outage = 1; outage <= 4; outage++) {
    await tab.waitFor((outage) => runs === outage, outage);
    await setOffline(tab, context.browser, true);
    await tab.run(() => until(async () => (await jobs.get(1)).state === "ready"));
    await setOffline(tab, context.browser, false);
  }
  const job = await tab.run(() => jobs.settled(1));
  assert.deepEqual(pick(job, "state", "failures"), { state: "done", failures: 0 });
});

browserTest("a job added offline in a second tab runs after all tabs have closed", async (context) => {
  const [first, second] = await joinedTabs(context, 2);
  await setOffline(second, context.browser, true);
  await second.run(() => jobs.add("sale"));
  await Promise.all([first.close(), second.close()]);
  const reopened = await join(await context.newTab(), context.store);
  const work = () => new Promise((resolve) => jobs.work(({ payload }) => resolve(payload)));
  assert.equal(await reopened.run(work), "sale");
});
