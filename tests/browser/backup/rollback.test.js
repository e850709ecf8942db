import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";

/** Opens the store inside a Dexie database, as `db`, with `sell` and `cause`. */
async function openInDexie() {
  const { Dexie } = await import("dexie");
  globalThis.faults = await import("/support/faults.js");
  globalThis.tool = await import("/node_modules/dexie-export-import/dist/dexie-export-import.mjs");
  globalThis.app = new Dexie("shop");
  app.version(1).stores({ counterfoil: "" });
  globalThis.db = await counterfoil.open("shop", { connection: async () => (await app.open()).backendDB() });
  globalThis.sell = () =>
    faults.outcome(
      db
        .series("sales")
        .issue()
        .then(({ number }) => number),
    );
  globalThis.cause = async () => (await db.status()).halted?.cause;
}

browserTest("a store that dexie-export-import puts back is halted by the next open", async ({ newTab }) => {
  const tab = await newTab();
  await tab.run(openInDexie);
  const id = await tab.run(async () => {
    await sell();
    const file = await tool.exportDB(app);
    await sell();
    await db.close();
    await app.delete();
    (await tool.importDB(file)).close();
    return db.id;
  });
  await tab.reload();
  await tab.run(openInDexie);
  assert.deepEqual(await tab.run(async () => [db.id, await cause(), await sell()]), [
    id,
    "rolledBack",
    "HALTED",
  ]);

  await tab.run(async () => {
    await db.series("sales").advance({}, 2, { reason: "Lost in the import" });
    await db.resumeNumbering({ reason: "Advanced" });
  });
  await tab.reload();
  await tab.run(openInDexie);
  assert.deepEqual(await tab.run(async () => [await cause(), await sell()]), [undefined, 3]);
});

browserTest(
  "a store that was put back under an open tab cannot be halted as if to move",
  async ({ newTab }) => {
    const tab = await newTab();
    await tab.run(openInDexie);
    const halt = await tab.run(async () => {
      await sell();
      const file = await tool.exportDB(app);
      await sell();
      await tool.importInto(app, file, { clearTablesBeforeImport: true });
      await db.haltNumbering({ reason: "Moving" });
      return (await db.status()).halted;
    });
    assert.equal(halt.cause, "rolledBack");
    assert.match(halt.reason, /older copy/);
  },
);

browserTest("a tab that stayed open repeats no number that another tab drew", async ({ newTabs }) => {
  const [idle, busy] = await newTabs(2);
  for (const tab of [idle, busy]) await tab.run(openInDexie);
  await idle.run(async () => {
    globalThis.heard = new Promise((resolve) => db.subscribe(({ type }) => type === "halted" && resolve()));
    globalThis.file = await tool.exportDB(app);
    globalThis.isMarked = new Promise((resolve) => addEventListener("storage", resolve));
  });
  assert.equal(await busy.run(() => sell()), 1);
  const found = await idle.run(async () => {
    await isMarked;
    await tool.importInto(app, file, { clearTablesBeforeImport: true });
    return [await faults.outcome(db.sequence("other").next()), await sell(), await heard.then(cause)];
  });
  assert.deepEqual(found, ["HALTED", "HALTED", "rolledBack"]);
});

browserTest(
  "an aborted transaction, a lost commit, destroy and a damaged mark halt nothing",
  async ({ newTab, store }) => {
    const found = await (await newTab()).run(async (store) => {
      const faults = await import("/support/faults.js");
      const found = [];
      const reopenAndSell = async () => {
        const db = await counterfoil.open(store);
        found.push((await db.status()).halted ?? (await db.series("sales").issue()).number);
        return db;
      };
      const db = await reopenAndSell();
      const sellTwiceAndThrow = async (tx) => {
        await Promise.all([1, 2].map(() => db.series("sales").issue({}, { tx })));
        throw new Error("Declined");
      };
      await db.transaction(sellTwiceAndThrow).catch(() => {});
      await reopenAndSell();

      faults.loseConnectionAtNextCommit({ lands: false });
      await db.transaction((tx) => db.series("sales").advance({}, 90, { tx })).catch(() => {});
      await reopenAndSell();

      await counterfoil.destroy(store);
      await (await reopenAndSell()).close();

      const name = `counterfoil/marks/counterfoil:${store}`;
      for (const text of [localStorage[name].slice(0, -1), "😀 not a mark"]) {
        localStorage[name] = text;
        await (await reopenAndSell()).close();
      }
      return found;
    }, store);
    assert.deepEqual(found, [1, 2, 3, 1, 2, 3]);
  },
);

browserTest(
  "a chain that is put back takes no second link of a seq",
  { browsers: ["chromium"] },
  async ({ newTab }) => {
    const tab = await newTab();
    await tab.run(openInDexie);
    const found = await tab.run(async () => {
      const closings = db.chain("closings", { link: ({ seq }) => seq });
      await closings.append({}, "Monday");
      const file = await tool.exportDB(app);
      await closings.append({}, "Tuesday");
      await tool.importInto(app, file, { clearTablesBeforeImport: true });
      return [await faults.outcome(closings.append({}, "Wednesday")), await cause()];
    });
    assert.deepEqual(found, ["HALTED", "rolledBack"]);
  },
);
