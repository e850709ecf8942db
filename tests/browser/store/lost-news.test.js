import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { heldTabs, joinHeld } from "../../support/patience.js";

/** A tab and its Web Worker, both on the test's store. */
async function tabAndWorker(context) {
  const [tab] = await heldTabs(context, 1);
  return [tab, await joinHeld(await tab.worker(), context.store)];
}

/** Two tabs whose queue `jobs` lies in the app's own `database`. */
async function hostedTabs(context) {
  const tabs = await context.newTabs(2);
  for (const tab of tabs) {
    await holdClock(tab);
    await tab.run(async (name) => {
      const { answer } = await import("/support/faults.js");
      const request = indexedDB.open(name);
      request.onupgradeneeded = () => request.result.createObjectStore("counterfoil");
      globalThis.database = await answer(request);
      globalThis.db = await counterfoil.open(name, { connection: () => database });
      globalThis.jobs = db.queue("jobs");
    }, context.store);
  }
  return tabs;
}

browserTest("a commit is told although its page has been left, and never comes back", async (context) => {
  const [idle, adder] = await hostedTabs(context);
  await idle.run(() => {
    globalThis.heard = new Promise((resolve) => db.subscribe(({ name }) => resolve(name)));
  });
  await adder.run(async () => {
    const adding = jobs.add("sale", { tx: database.transaction("counterfoil", "readwrite") });
    dispatchEvent(new PageTransitionEvent("pagehide", { persisted: true }));
    await adding;
  });
  assert.equal(await idle.run(() => heard), "jobs");
});

browserTest("a job runs although its tab reloads as the app's own transaction commits", async (context) => {
  const [idle, adder] = await hostedTabs(context);
  await idle.run(async () => {
    globalThis.ran = new Promise((resolve) => jobs.work((job) => resolve(job.payload)));
    for (let round = 0; round < 3; round++) await jobs.counts();
  });
  await adder.run(async () => {
    const tx = database.transaction("counterfoil", "readwrite");
    // The commit surely lands, and the library never hears so.
    const landed = new Promise((resolve) =>
      database.addEventListener(
        "complete",
        (event) => event.target === tx && resolve(event.stopPropagation()),
        true,
      ),
    );
    await jobs.add("sale", { tx });
    tx.commit();
    await landed;
  });
  await adder.reload();
  assert.equal(await idle.run(() => ran), "sale");
});

browserTest(
  "waiters get the jobs of a Web Worker that ends before it hears of its commit",
  async (context) => {
    const [tab, worker] = await tabAndWorker(context);
    await tab.run(async () => {
      globalThis.waits = [firstRun(), db.queue("uploads").claim({ waitMs: Infinity })];
      await stillness();
    });
    await worker.run(async () => {
      const landed = faults.delayCompletion();
      db.transaction(async (tx) => {
        await jobs.add("letter", { tx });
        await db.series("sales").issue({}, { tx, data: "sale", enqueue: "uploads" });
      });
      await landed;
    });
    await worker.terminate();
    const [ran, claim] = await tab.run(() =>
      Promise.all([waits[0], waits[1].then((job) => job.payload.data)]),
    );
    assert.deepEqual([ran, claim], ["letter", "sale"]);
  },
);

browserTest("a wake-up for a transaction that then rolls back runs nothing", async (context) => {
  const [tab, worker] = await tabAndWorker(context);
  await tab.run(async () => {
    globalThis.ran = firstRun();
    await stillness();
  });
  await worker.run(async () => {
    faults.atNextCommit((_, transaction) => transaction.abort());
    await codeOf(db.transaction((tx) => jobs.add("undone", { tx })));
    await jobs.add("kept");
  });
  assert.equal(await tab.run(() => ran), "kept");
});

browserTest(
  "settled resolves although the Web Worker that cancelled the job closed at once",
  async (context) => {
    const [tab, worker] = await tabAndWorker(context);
    await tab.run(async () => {
      await fill("first", "second");
      globalThis.settling = jobs.settled(2);
      await stillness();
    });
    await worker.run(async () => {
      await jobs.cancel(1);
      await jobs.cancel(2);
      close();
    });
    assert.equal(await tab.run(async () => (await within(10_000, settling)).state), "cancelled");
  },
);

browserTest("subscribers hear the last commits of a Web Worker that closed at once", async (context) => {
  const [tab, worker] = await tabAndWorker(context);
  await worker.run(async () => {
    await db.sequence("ids").next();
    await db.series("sales").issue();
    await jobs.add("letter");
    close();
  });
  const heard = await tab.run(async () => {
    await within(10_000, Promise.all(["ids", "sales", "jobs"].map(heardOf)));
    return [...new Set(events.map(({ type, name }) => `${type} ${name}`))].sort();
  });
  assert.deepEqual(heard, ["queue jobs", "sequence ids", "series sales"]);
});

browserTest(
  "settled and subscribers learn of a commit that its own session never heard of",
  async (context) => {
    const [tab, worker] = await tabAndWorker(context);
    await tab.run(async () => {
      await fill("letter");
      globalThis.settling = jobs.settled(1);
      await stillness();
    });
    await worker.run(async () => {
      const landed = faults.delayCompletion();
      db.transaction((tx) => Promise.all([jobs.cancel(1, { tx }), db.series("sales").issue({}, { tx })]));
      await landed;
    });
    await worker.terminate();
    const [job] = await tab.run(() => within(10_000, Promise.all([settling, heardOf("sales")])));
    assert.equal(job.state, "cancelled");
  },
);

browserTest("a broadcast that cannot be read counts as news of everything", async (context) => {
  const [tab, adder] = await tabAndWorker(context);
  await adder.run(() => {
    const channel = new BroadcastChannel(`counterfoil/counterfoil:${store}`);
    globalThis.broadcast = channel.postMessage.bind(channel);
    mute();
  });
  const text = (name) => [name.length, ...Buffer.from(name)];
  const unknown = [99, 1, 2, 3];
  // A list of notices begins with 0 and its length.
  const broadcasts = {
    before: (known) => [0, 3, ...known, ...unknown],
    behind: (known) => [0, 3, ...unknown, ...known],
    apart: (known) => [0, 2, ...known, ...unknown],
  };
  for (const [name, around] of Object.entries(broadcasts)) {
    await tab.run(async (name) => {
      globalThis.ran = new Promise((resolve) => db.queue(name).work((job) => resolve(job.payload)));
      await stillness();
    }, name);
    const [claimable, seriesChanged] = [
      [1, ...text(name)],
      [0, 1, ...text(`${name} sales`)],
    ];
    await adder.run(
      async (name, bytes) => {
        await Promise.all([db.queue(name).add(name), db.series(`${name} sales`).issue()]);
        broadcast(new Uint8Array(bytes));
      },
      name,
      around([...claimable, ...seriesChanged]),
    );
    assert.equal(await tab.run((name) => heardOf(`${name} sales`).then(() => ran), name), name);
  }
});

browserTest(
  "when every message is lost, waiters look again after a minute and no sooner",
  async (context) => {
    const [tab, worker] = await tabAndWorker(context);
    await tab.run(async () => {
      await db.queue("mail").add("letter");
      globalThis.ended = [];
      globalThis.waits = [
        firstRun(),
        db
          .queue("uploads")
          .claim({ waitMs: Infinity })
          .then((job) => job.payload),
        db
          .queue("mail")
          .settled(1)
          .then((job) => job.state),
      ];
      for (const wait of waits) wait.then((result) => ended.push(result));
      await stillness();
    });
    await worker.run(async () => {
      mute();
      await Promise.all([jobs.add("sale"), db.queue("uploads").add("photo"), db.queue("mail").cancel(1)]);
    });
    const [early, results] = await tab.run(async () => {
      passTime(59_000);
      await stillness();
      return [[...ended], await within(2_000, Promise.all(waits))];
    });
    assert.deepEqual(early, []);
    assert.deepEqual(results, ["sale", "photo", "cancelled"]);
  },
);
