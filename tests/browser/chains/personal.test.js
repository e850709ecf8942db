import assert from "node:assert/strict";
import { passed } from "../../support/chains.js";
import { browserTest } from "../../support/index.js";
import { openForBackup } from "../backup/support.js";

const open = async ({ newTab, store }) => openForBackup(await newTab(), store);

browserTest(
  "an erased personal part is in no record or backup, and the books stay whole",
  async (context) => {
    const seen = await (await open(context)).run(async () => {
      const asText = (_, value) => (ArrayBuffer.isView(value) ? new TextDecoder().decode(value) : value);
      const hasSecret = async () => [
        JSON.stringify([...(await faults.records(store))], asText).includes("secret"),
        (await (await fileOf(db)).text()).includes("secret"),
      ];
      const chain = db.chain("books", { link: (...given) => JSON.stringify(given).replaceAll("\\", "") });
      const [sales, outbox] = [db.series("sales", { chain }), db.queue("outbox")];
      const call = { ref: "basket", data: { cents: 1250 }, personal: { name: "secret 1" }, enqueue: outbox };
      const sale = await sales.issue({}, call);
      await sales.amend(sale, { personal: { name: "secret 2" }, reason: "Typo", enqueue: outbox });
      await sales.void(sale, { reason: "Returned", enqueue: outbox });
      await sales.seal({ through: sale.date });
      await (await outbox.claim()).fail(new Error("No such secret"), { delayMs: 0 });
      const carried = async (db) =>
        (await db.queue("outbox").list()).items.map(({ payload }) => [
          payload.data.cents,
          payload.personal?.name,
          payload.link.value === sale.link.value,
        ]);

      const copy = await counterfoil.open(`${store} copy`);
      await backup.restore(copy, await fileOf(db));
      const restored = [(await copy.series("sales").list()).items[0].personal, await carried(copy)];
      const before = await hasSecret();
      const erased = await sales.erase(sale, { reason: "Asked" });
      const replay = await sales.issue({}, call);
      const shown = [erased, replay, await sales.find(sale.text), (await sales.list()).items[0]];
      return {
        restored,
        secrets: [before, await hasSecret()],
        jobs: await carried(db),
        shown: shown.map((doc) => [doc.data, "personal" in doc, doc.erased.reason]),
        verdict: await chain.verify(),
      };
    });
    assert.deepEqual(seen, {
      restored: [
        { name: "secret 2" },
        ["secret 1", "secret 2", "secret 2"].map((name) => [1250, name, true]),
      ],
      secrets: [
        [true, true],
        [false, false],
      ],
      jobs: Array(3).fill([1250, undefined, true]),
      shown: Array(4).fill([{ cents: 1250 }, false, "Asked"]),
      verdict: passed(2),
    });
  },
);

browserTest(
  "Blobs in the part that stays outlive an amendment and an erasure of the other",
  async (context) => {
    const tab = await open(context);
    const kept = await tab.run(async () => {
      const sales = db.series("sales");
      const file = new File(["scan"], "scan.txt", { type: "text/plain", lastModified: 5 });
      const sale = await sales.issue({}, { data: 1, personal: new Blob(["signature"]) });
      await sales.amend(sale, { data: { file, pages: new Map([[1, new Set([file])]]) }, reason: "Scanned" });
      const kept = await (await sales.find(sale)).personal.text();
      await db.transaction((tx) => sales.amend(sale, { personal: "Roth", reason: "Typo", tx }));
      await sales.erase(sale, { reason: "Asked" });
      return kept;
    });
    await tab.reload();
    const seen = await (await openForBackup(tab, context.store)).run(async () => {
      const { file, pages } = (await db.series("sales").find("1")).data;
      return [await file.text(), file.name, file.type, file.lastModified, await [...pages.get(1)][0].text()];
    });
    assert.deepEqual([kept, seen], ["signature", ["scan", "scan.txt", "text/plain", 5, "scan"]]);
  },
);

browserTest(
  "import keeps a row's personal part, compares it, and does not bring back an erased one",
  async (context) => {
    const seen = await (await open(context)).run(async () => {
      const [old, sales] = [db.series("old"), db.series("sales")];
      const codeOf = (promise) =>
        promise.then(
          () => "none",
          ({ code }) => code,
        );
      await old.issue({}, { data: 1, personal: { name: "Roth" } });
      const [row] = (await old.list()).items;
      await sales.import([row, { text: "2", date: row.date, data: 2, personal: "" }]);
      const imported = (await sales.find("1")).personal;
      const twins = ["Roth", "Maier"].map((personal) => ({ text: "3", date: row.date, personal }));
      const codes = [
        await codeOf(sales.import([{ ...row, personal: "Maier" }])),
        await codeOf(sales.import(twins)),
      ];
      for (const text of ["1", "2"]) await sales.erase(text, { reason: "Asked" });
      codes.push(await codeOf(sales.import([row])), await codeOf(sales.amend("1", { reason: "Nothing" })));
      return [imported, codes, (await sales.list()).items.map(({ data, personal }) => [data, personal])];
    });
    assert.deepEqual(seen, [
      { name: "Roth" },
      ["CONFLICT", "CONFLICT", "none", "INVALID_ARGUMENT"],
      [
        [1, undefined],
        [undefined, undefined],
      ],
    ]);
  },
);
