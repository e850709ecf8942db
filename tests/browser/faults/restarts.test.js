// A handle outlives a crash of the wasm, and hides nothing that happened meanwhile.

import assert from "node:assert/strict";
import { crashable } from "../../support/crashes.js";
import { storeDatabases } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { joinedTabs } from "../../support/sessions.js";

async function runCrashable(context, body) {
  const tab = await crashable((await joinedTabs(context, 1))[0]);
  return tab.run(body, context.store);
}

browserTest("a crash leaves calls in doubt and ends claims, whose jobs are recovered", async (context) => {
  const seen = await runCrashable(context, async () => {
    const dispose = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");
    const describe = (error) => [error.code, error.mayHaveCommitted ?? false, error.cause?.message];
    await fill("held");
    const claim = await jobs.claim();
    const pending = [jobs.settled(1), db.queue("idle").claim({ waitMs: Infinity })];
    await quiet();
    pending.push(jobs.add("unsent"));
    const thrown = describe(crash());
    const rejections = await Promise.all(pending.map((call) => call.catch(describe)));
    const late = await Promise.all([claim.complete(), claim[dispose]()].map(codeOf));
    const { payload, crashes } = await jobs.claim({ waitMs: Infinity });
    const report = describe(await until(() => reported()[0]));
    return { thrown, rejections, late, signal: claim.signal.reason.code, payload, crashes, report, uncaught };
  });
  assert.deepEqual(seen, {
    thrown: ["STORAGE", false, "out of room"],
    rejections: Array(3).fill(["STORAGE", true, "out of room"]),
    late: ["CLAIM_LOST", "resolved"],
    signal: "CLAIM_LOST",
    payload: "held",
    crashes: 1,
    report: ["STORAGE", false, "out of room"],
    uncaught: [],
  });
});

browserTest(
  "every handle works after a crash, with the options and data that it was given",
  async (context) => {
    const seen = await runCrashable(context, async () => {
      const chain = db.chain("links", { link: ({ seq }) => seq });
      const options = { format: "A-{n}", chain };
      const [sales, ids] = [db.series("sales", options), db.sequence("ids", { cache: 10 })];
      options.format = "B-{n}";
      const before = await ids.next();
      crash();
      const cart = { cents: 240 };
      const selling = sales.issue({}, { data: cart, enqueue: jobs });
      cart.cents = 0;
      const { text, data } = await selling;
      crash();
      const joined = await db.transaction((tx) => sales.issue({}, { tx }));
      const [{ seq }, { ready }] = [await chain.head(), await jobs.counts()];
      return { text, data, joined: joined.text, seq, ready, ids: [before, await ids.next()], uncaught };
    });
    const data = { cents: 240 };
    assert.deepEqual(seen, {
      text: "A-1",
      data,
      joined: "A-2",
      seq: 2,
      ready: 1,
      ids: [1, 11],
      uncaught: [],
    });
  },
);

browserTest(
  "workers, subscriptions and live queries go on by themselves, and stopped ones do not",
  async (context) => {
    const [tab, other] = await joinedTabs(context, 2);
    await crashable(tab);
    await tab.run(async () => {
      Object.assign(globalThis, { ran: [], unwanted: [] });
      const note = () => void unwanted.push("ran");
      await jobs.work(note).stop();
      db.subscribe(note)();
      const [stoppedLater, leaveLater] = [jobs.work(note), db.subscribe(note)];
      globalThis.worker = jobs.work(({ payload }) => void ran.push(payload));
      const live = db.live(() => jobs.counts());
      globalThis.shown = new Promise((resolve) =>
        live.subscribe(({ value }) => value?.done === 2 && resolve()),
      );
      await quiet();
      crash();
      leaveLater();
      await stoppedLater.stop();
    });
    await other.run(() => fill("tea", "cake"));
    const seen = await tab.run(async () => {
      await shown;
      await worker.stop();
      return { ran, unwanted, hasHeard: events.some(({ type }) => type === "queue"), uncaught };
    });
    assert.deepEqual(seen, { ran: ["tea", "cake"], unwanted: [], hasHeard: true, uncaught: [] });
  },
);

const endings = {
  "a wipe": ["STORE_LOST", (store) => counterfoil.destroy(store)],
  "a new store": [
    "STORE_LOST",
    (store) => counterfoil.destroy(store).then(async () => void (await counterfoil.open(store))),
  ],
  "a sign-out": ["CLOSED", () => db.close({ everywhere: true })],
};

for (const [title, [code, end]] of Object.entries(endings)) {
  browserTest(`a crash does not hide ${title} that the tab had not heard of`, async (context) => {
    const [tab, other] = await joinedTabs(context, 2);
    await crashable(tab);
    await tab.run(async (store) => {
      globalThis.creations = 0;
      const onCreate = () => void creations++;
      globalThis.db = await counterfoil.open(`${store} too`, { onCreate });
      globalThis.heard = new Promise((resolve) => db.subscribe(({ error }) => error && resolve(error.code)));
      // The new session waits for its lock, and so has neither a channel nor a connection.
      const { request } = LockManager.prototype;
      const gate = new Promise((resolve) => (globalThis.proceed = resolve));
      LockManager.prototype.request = async function (...given) {
        await gate;
        return request.apply(this, given);
      };
      crash();
    }, context.store);
    await other.run(async (store) => {
      globalThis.db = await counterfoil.open(`${store} too`);
    }, context.store);
    await other.run(end, `${context.store} too`);
    const seen = await tab.run(async () => {
      const drawing = codeOf(db.sequence("ids").next());
      proceed();
      return [await drawing, await heard, creations];
    });
    assert.deepEqual(seen, [code, code, 1]);
    assert.equal((await tab.run(storeDatabases)).length, title === "a wipe" ? 1 : 2);
  });
}

browserTest("a handle that was closed before, during or after a crash stays closed", async (context) => {
  const seen = await runCrashable(context, async (store) => {
    const [before, during, after] = await Promise.all([1, 2, 3].map(() => counterfoil.open(store)));
    const sequences = [before, during, after].map((handle) => handle.sequence("ids"));
    await before.close();
    const closing = during.close();
    crash();
    await Promise.all([closing, after.close()]);
    return Promise.all([...sequences, db.sequence("ids")].map((ids) => codeOf(ids.next())));
  });
  assert.deepEqual(seen, ["CLOSED", "CLOSED", "CLOSED", "resolved"]);
});

browserTest("a crash in onCreate ends that handle, and the next open runs it again", async (context) => {
  const seen = await runCrashable(context, async () => {
    let ids;
    const onCreate = (fresh) => {
      ids = fresh.sequence("ids");
      return sleep(0).then(crash);
    };
    const first = await codeOf(counterfoil.open("new", { onCreate }));
    const second = await counterfoil.open("new", {
      onCreate: (fresh) => fresh.sequence("ids").advance({}, 9),
    });
    return [first, await codeOf(ids.next()), await second.sequence("ids").next()];
  });
  assert.deepEqual(seen, ["STORAGE", "CLOSED", 10]);
});

browserTest("a crash that keeps coming back ends the handle, and says so", async (context) => {
  const seen = await runCrashable(context, async (store) => {
    const logged = [];
    console.error = (error) => logged.push(error.code);
    const worker = jobs.work(() => {});
    const outcomes = [];
    for (let count = 0; count < 5; count++) {
      crash();
      outcomes.push(await codeOf(jobs.counts()));
    }
    await worker.stop();
    const { code, message } = reported().at(-1);
    const fresh = await codeOf((await counterfoil.open(store)).queue("jobs").counts());
    return { outcomes, code, isClear: /out of room.*Reload the page/.test(message), logged, fresh };
  });
  const outcomes = [...Array(4).fill("resolved"), "CLOSED"];
  assert.deepEqual(seen, { outcomes, code: "CLOSED", isClear: true, logged: ["CLOSED"], fresh: "resolved" });
});
