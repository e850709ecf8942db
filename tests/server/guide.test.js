// The recipes of docs/guides/server.md that need no framework.

import assert from "node:assert/strict";
import { test } from "node:test";
import { codeBlock } from "../support/markdown.js";
import { SimulatedDevice } from "./support/device.js";
import { onEachDatabase } from "./support/offices.js";

const recipe = (name) => codeBlock("docs/guides/server.md", name);
const load = (name) => import(`data:text/javascript,${encodeURIComponent(recipe(name))}`);

await onEachDatabase((db) => {
  test("a shop continues its numbers, keeps its takings, reads them, and is restored", async () => {
    const office = await db.office({ ...(await load("on-event.js")) });
    await db.exec("CREATE TABLE takings (shop text, day date, cents bigint, PRIMARY KEY (shop, day))");
    await db.exec(recipe("continuing.sql"));
    const device = await SimulatedDevice.register(office, "shop-1");
    assert.deepEqual([device.number, (await device.range({ period: "2026" })).range.from], [41, 4181]);

    device.issue();
    device.void(device.issue());
    device.erase(device.issue());
    device.issue();
    await device.sync({}, 5);
    const cents = (rows) => rows.map((row) => Number(row.cents));
    assert.deepEqual(cents(await db.sql("TABLE takings")), [1250]);
    assert.deepEqual(cents(await db.sql(recipe("takings.sql"))), [1250]);
    const { receipts, troubled } = await (await load("reading.js")).report(office, "shop-1");
    assert.deepEqual([receipts.length, troubled.map(({ missing }) => missing[0].from)], [3, [4]]);

    await db.exec(recipe("restored.sql"));
    assert.ok((await SimulatedDevice.register(office, "shop-1")).number > 1041);
  });

  test("a document that no till holds any more is erased on the server", async () => {
    const office = await db.office();
    const device = await SimulatedDevice.register(office, "shop-2");
    const named = device.issue({ text: "R1-00004", personal: { name: "A customer" } });
    device.issue({ text: "R1-00005" });
    device.issue({ text: "R1-00006", personal: { name: "Another" } });
    await device.sync();
    const erase = async (text) => {
      const sql = recipe("erasing.sql").replace("'shop-1', 1,", `'shop-2', ${device.number},`);
      return Number((await db.sql(sql.replace("R1-00004", text)))[0].erase_document);
    };
    const found = [];
    for (const text of ["R1-00004", "R1-00004", "R1-00005", "R1-00009"]) found.push(await erase(text));
    assert.deepEqual(found, [1, 1, 1, 0]);

    const amended = { count: 1, reason: "Late", at: "2026-03-31T14:00:00.000Z" };
    device.record("amend", { doc: { ...named.doc, amended }, origin: named.origin });
    await device.sync();
    const { items } = await office.documents("shop-2");
    assert.deepEqual(
      items.map(({ data, personal, erased }) => [data?.cents, personal?.name, erased?.at instanceof Date]),
      [
        [1250, undefined, true],
        [undefined, undefined, true],
        [1250, "Another", false],
      ],
    );
  });
});
