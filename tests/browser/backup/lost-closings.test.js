// The manual's way to go on with Z reports after a device is lost.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openForBackup } from "./support.js";

browserTest("a voided closing takes up the sales that a lost closing covered", async ({ newTab, store }) => {
  const seen = await (await openForBackup(await newTab(), store)).run(async () => {
    const till = (db) => {
      const [sales, reports] = [db.series("sales"), db.series("z", { format: "Z-{n}" })];
      const sell = (cents) => sales.issue({}, { data: { cents } });
      const close = () => reports.issueClosing({}, { of: [sales], amounts: ({ data }) => data });
      return { sales, reports, sell, close };
    };
    const source = await counterfoil.open(`${store}-lost`);
    const lost = till(source);
    await lost.sell(1);
    await lost.close();
    await lost.sell(20);
    const file = await fileOf(source);
    await lost.sell(300);
    const closings = [await lost.close()];

    await backup.restore(db, file);
    const { sales, reports, sell, close } = till(db);
    const reason = "Issued on the device that was lost";
    await sales.advance({}, 3, { reason });
    await reports.advance({}, 2, { reason });
    await db.resumeNumbering({ reason });
    closings.push(await reports.void(await close(), { reason: "Z-2 covered these sales" }));
    await sell(4000);
    closings.push(await close(), await close());
    return closings.map(({ text, data }) => [text, data.totals]);
  });
  assert.deepEqual(seen, [
    ["Z-2", { cents: 320 }],
    ["Z-3", { cents: 20 }],
    ["Z-4", { cents: 4000 }],
    ["Z-5", {}],
  ]);
});
