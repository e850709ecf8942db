import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { runJoined } from "../../support/sessions.js";

browserTest(
  "a series handle made for one call lists a day as cheaply after a backdated issue",
  { browsers: ["chromium"] },
  async (context) => {
    const [before, after] = await runJoined(context, {}, async () => {
      const sales = () => db.series("sales", { timeZone: "UTC" });
      const day = (index) => new Date(Date.UTC(2024, 0, 1 + index)).toISOString().slice(0, 10);
      const row = (_, index) => ({ text: String(index + 1), date: day(Math.floor(index / 10)) });
      await sales().import(Array.from({ length: 4_000 }, row));
      let reads = 0;
      for (const name of ["get", "getAll", "getAllKeys"])
        spyOn(IDBObjectStore.prototype, name, () => ++reads);
      const listOneDay = async () => {
        reads = 0;
        const { items } = await sales().list({ from: day(200), to: day(200) });
        return { found: items.length, reads };
      };
      const before = await listOneDay();
      await sales().issue({}, { date: "2020-01-01" });
      return [before, await listOneDay()];
    });
    assert.deepEqual([before.found, after.found], [10, 10]);
    assert.ok(after.reads <= before.reads + 12, `${before.reads} reads before, and ${after.reads} after`);
  },
);
