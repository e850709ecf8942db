import assert from "node:assert/strict";
import { crashable } from "../../support/crashes.js";
import { browserTest } from "../../support/index.js";
import { join, joinedTabs } from "../../support/sessions.js";

/** Works on jobs that last until their signal aborts, and resolves when it holds one. */
function startWorking() {
  globalThis.started = 0;
  return new Promise((resolve) => {
    jobs.work(async ({ signal }) => {
      resolve(++started);
      throw await aborted(signal);
    });
  });
}

const signOut = () => db.close({ everywhere: true });
const afterSignOut = async () => [
  await until(() => reported()[0]?.code),
  await codeOf(jobs.counts()),
  started,
];

/** Opens the store again, and gives how many jobs are ready and have spent nothing. */
async function untouchedJobs(store) {
  const db = await counterfoil.open(store);
  const { items } = await db.queue("jobs").list({ state: "ready" });
  return items.filter(({ failures, crashes }) => failures + crashes === 0).length;
}

browserTest(
  "after a sign-out in one tab, no tab or worker starts another job of that store",
  async (context) => {
    const [leaver, tab, queueTab] = await context.newTabs(3);
    await queueTab.run(async () => {
      globalThis.counterfoil = await import("counterfoil/queue");
    });
    const sessions = [leaver, tab, queueTab, await tab.worker(), await tab.serviceWorker()];
    for (const session of sessions) await join(session, context.store);
    await tab.run(async (store) => {
      globalThis.otherUser = await counterfoil.open(`${store}-other`);
      await fill(...Array(20).keys());
    }, context.store);
    for (const session of sessions) await session.run(startWorking);

    await leaver.run(signOut);
    for (const session of sessions)
      assert.deepEqual(await session.run(afterSignOut), ["CLOSED", "CLOSED", 1]);
    assert.equal(await leaver.run(untouchedJobs, context.store), 20);
    assert.equal(await tab.run(() => otherUser.sequence("ids").next()), 1);
  },
);

browserTest("a sign-out waits for a worker that is slow to close", async (context) => {
  const [leaver] = await joinedTabs(context, 1);
  const worker = await join(await leaver.worker(), context.store);
  await worker.run(async () => {
    await fill("sale");
    (await jobs.claim()).signal.onabort = () => {
      for (const until = performance.now() + 500; performance.now() < until; );
    };
  });
  const { sessions, tookMs } = await leaver.run(async () => {
    const startMs = performance.now();
    await db.close({ everywhere: true });
    const { held } = await navigator.locks.query();
    return {
      sessions: held.filter(({ name }) => name.includes("/session/")),
      tookMs: performance.now() - startMs,
    };
  });
  // On a busy machine the worker may need longer than a sign-out waits.
  assert.ok(sessions.length === 0 || tookMs >= 1_999);
});

browserTest(
  "a plain close leaves the others open, and a closed handle can still sign them out",
  async (context) => {
    const [leaver, tab] = await joinedTabs(context, 2);
    assert.equal(await leaver.run(() => codeOf(db.close({ everywhere: "yes" }))), "INVALID_ARGUMENT");
    assert.deepEqual(await leaver.run(() => db.close({ everywhere: false }).then(reported)), []);
    await tab.run(() => fill("sale"));
    await tab.run(startWorking);
    await leaver.run(signOut);
    assert.deepEqual(await tab.run(afterSignOut), ["CLOSED", "CLOSED", 1]);
  },
);

browserTest(
  "a sign-out reaches tabs that have no Web Locks",
  { browsers: ["chromium", "firefox"] },
  async (context) => {
    const [leaver, tab] = await joinedTabs(context, 2, {}, context.server.insecureOrigin);
    await tab.run(() => fill("first", "second"));
    await tab.run(startWorking);
    await leaver.run(signOut);
    assert.deepEqual(await tab.run(afterSignOut), ["CLOSED", "CLOSED", 1]);
  },
);

const workIdly = async () => {
  globalThis.started = 0;
  jobs.work(() => void started++);
  await quiet();
};

browserTest(
  "a frozen tab does not hold up a sign-out, and starts no job when it wakes",
  { browsers: ["chromium"] },
  async (context) => {
    const [leaver, sleeper] = await joinedTabs(context, 2);
    await sleeper.run(workIdly);
    await sleeper.freeze();
    await leaver.run(() => fill("sale"));
    await leaver.run(signOut);
    await sleeper.resume();
    assert.deepEqual(await sleeper.run(afterSignOut), ["CLOSED", "CLOSED", 0]);
  },
);

browserTest(
  "a page that was away during a sign-out starts no job, and one opened later goes on",
  async (context) => {
    const [leaver, traveller] = await joinedTabs(context, 2);
    const travel = (type) => dispatchEvent(new PageTransitionEvent(type, { persisted: true }));
    await traveller.run(workIdly);
    await traveller.run(travel, "pagehide");
    await leaver.run(() => fill("sale"));
    await leaver.run(signOut);
    await traveller.run(travel, "pageshow");
    assert.deepEqual(await traveller.run(afterSignOut), ["CLOSED", "CLOSED", 0]);

    await join(leaver, context.store);
    await leaver.run(travel, "pagehide");
    await leaver.run(travel, "pageshow");
    assert.equal(await leaver.run(() => codeOf(quiet())), "resolved");
  },
);

browserTest("a handler that blocks through a sign-out is the last to start", async (context) => {
  const [leaver] = await joinedTabs(context, 1);
  const worker = await join(await leaver.worker(), context.store);
  const blocked = new Promise((resolve) =>
    context.server.route("/block", (_, response) => resolve(response)),
  );
  await worker.run(async () => {
    await fill(1, 2, 3, 4);
    globalThis.started = 0;
    const block = () => {
      if (++started > 1) return;
      const request = new XMLHttpRequest();
      request.open("GET", "/block", false);
      request.send();
    };
    jobs.work(block, { concurrency: 4 });
  });
  const response = await blocked;
  await leaver.run(signOut);
  response.end();
  assert.deepEqual(await worker.run(afterSignOut), ["CLOSED", "CLOSED", 1]);
  assert.ok((await leaver.run(untouchedJobs, context.store)) >= 3);
});

browserTest("an open that began before a sign-out is refused, and the next one works", async (context) => {
  const [leaver] = await joinedTabs(context, 1);
  const tab = await context.newTab();
  await tab.run((store) => {
    const { instantiate } = WebAssembly;
    const gate = new Promise((resolve) => (globalThis.proceed = resolve));
    WebAssembly.instantiate = (...given) => gate.then(() => instantiate(...given));
    globalThis.opening = counterfoil.open(store).then(
      () => "resolved",
      ({ code }) => code,
    );
  }, context.store);
  await leaver.run(signOut);
  assert.equal(await tab.run(() => proceed() ?? opening), "CLOSED");
  assert.equal(await tab.run(untouchedJobs, context.store), 0);
});

const states = {
  open: () => {},
  closed: () => db.close(),
  crashed: () => void crash(),
  "closed and then crashed": () => db.close().then(() => void crash()),
};

for (const [state, bringAbout] of Object.entries(states)) {
  browserTest(`a sign-out by a handle that is ${state} binds a tab that hears nothing`, async (context) => {
    const [leaver, tab] = await joinedTabs(context, 2);
    await crashable(leaver);
    await leaver.run(() => spyOn(BroadcastChannel.prototype, "postMessage", () => false));
    await leaver.run(bringAbout);
    await leaver.run(signOut);
    assert.deepEqual(await tab.run(async () => [await codeOf(fill("sale")), reported()[0]?.code]), [
      "CLOSED",
      "CLOSED",
    ]);
  });
}

browserTest("a sign-out behind a stuck transaction rejects, and can be made again", async (context) => {
  const [leaver] = await joinedTabs(context, 1, { busyTimeoutMs: 200 });
  const seen = await leaver.run(async (store) => {
    const { answer, behindItsBack } = await import("/support/faults.js");
    let first;
    await behindItsBack(store, async (objects) => {
      codeOf(db.close({ everywhere: true })).then((code) => (first = code));
      while (!first) await answer(objects.get(0));
    });
    return [first, await codeOf(db.close({ everywhere: true }))];
  }, context.store);
  assert.deepEqual(seen, ["BUSY", "resolved"]);
});
