import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, runJoined } from "../../support/sessions.js";

browserTest(
  "the queue entry shares a store with the full one, and leaves its numbering alone",
  async (context) => {
    const [till, uploader] = [...(await joinedTabs(context, 1)), await context.newTab()];
    await uploader.run(async (store) => {
      globalThis.db = await (await import("counterfoil/queue")).open(store);
      globalThis.types = new Set();
      globalThis.heard = new Promise((resolve) =>
        db.subscribe(({ type, name }) => {
          types.add(type);
          if (name === "uploads") resolve();
        }),
      );
    }, context.store);
    const defined = await till.run(async () => {
      await db.sequence("ids", { start: 10 }).next();
      await db.series("sales", { format: "S-{n:3}" }).issue({}, { data: { cents: 450 }, enqueue: "uploads" });
      const { sequences, series } = await db.status();
      return { sequences, series };
    });

    const seen = await uploader.run(async () => {
      await heard;
      const claim = await db.queue("uploads").claim();
      await claim.complete();
      // A new definition rewrites the list of them all.
      await db.queue("mail").add("hello");
      const status = await db.status();
      return {
        document: [claim.payload.text, claim.payload.data],
        methods: ["sequence", "series"].filter((name) => name in db),
        status: Object.keys(status),
        queues: status.queues.map(({ name }) => name).sort(),
        types: [...types],
      };
    });
    assert.deepEqual(seen, {
      document: ["S-001", { cents: 450 }],
      methods: [],
      status: ["queues", "sessions", "webLocks", "persisted"],
      queues: ["mail", "uploads"],
      types: ["queue"],
    });

    const after = await till.run(async () => {
      const { sequences, series } = await db.status();
      const { text } = await db.series("sales", { format: "S-{n:3}" }).issue();
      return { sequences, series, text, mail: (await db.queue("mail").claim()).payload };
    });
    assert.deepEqual(after, { ...defined, text: "S-002", mail: "hello" });
  },
);

browserTest("a transaction that one copy of the package uses is refused to another", async (context) => {
  const seen = await runJoined(
    context,
    {},
    async (store) => {
      const theirs = (await (await import("counterfoil/slim")).open(store)).queue("jobs");
      const describe = (call) =>
        call.then(
          ({ id }) => id,
          ({ code, message }) => `${code} ${/another copy/.test(message)}`,
        );
      const addToBoth = (tx) =>
        Promise.all([jobs.add("ours", { tx }), theirs.add("theirs", { tx })].map(describe));
      const request = indexedDB.open(`counterfoil:${store}`);
      await new Promise((resolve) => request.addEventListener("success", resolve));
      return {
        inTheApps: await addToBoth(request.result.transaction("counterfoil", "readwrite")),
        inOurs: await db.transaction(addToBoth),
        stored: (await theirs.list()).items.map(({ payload }) => payload),
      };
    },
    context.store,
  );
  assert.deepEqual(seen, {
    inTheApps: [1, "INVALID_ARGUMENT true"],
    inOurs: [2, "INVALID_ARGUMENT true"],
    stored: ["ours", "ours"],
  });
});
