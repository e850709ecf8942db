import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createHeadOffice } from "../../../www/till/head-office.js";
import { browserTest } from "../../support/index.js";
import { eventually, startSite } from "../../support/site.js";
import { openTill } from "../../support/till.js";

const dayOf = (date) => date.toLocaleDateString("sv");

/** Sets the tab's clock to noon of that day in the present year, and gives the day. */
async function setDay({ tab }, month, day) {
  const noon = new Date(new Date().getFullYear(), month - 1, day, 12);
  await tab.run((noonMs) => {
    const startMs = performance.now();
    Date.now = () => noonMs + Math.floor(performance.now() - startMs);
  }, noon.getTime());
  return dayOf(noon);
}

browserTest("a closing totals its day, goes to head office and stops sales", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  const day = await setDay(till, 3, 2);
  await till.sell(1, "Espresso");
  await till.sell(2, "Croissant", "Lemon tart");
  await till.voidReceipt(1, "Wrong table");
  await till.shows("#receipts .danger", ["Void: Wrong table"]);
  await till.press(`Close ${day}`);
  await till.shows("#day", [`Closed ${day}: €7.30 from 2 receipts, 1 void.`]);
  await eventually(async () => (await till.arrivals()).at(-1), [`Closing ${day}`, 730]);

  const refusal = "That day is closed. Reopen it under Closing.";
  await till.voidReceipt(2, "Too late");
  await till.shows("#error", [refusal]);
  for (const label of ["Pot of tea", "Charge"]) await till.press(label);
  await till.shows("#charged", [`Not charged. ${refusal}`]);

  await till.press("Reopen");
  await till.shows("#day", [`${day} is open.`]);
  await till.sell(3);
  await till.press(`Close ${day}`);
  await till.shows("#day", [`Closed ${day}: €3.00 from 1 receipt, 0 void.`]);
  await eventually(async () => (await till.arrivals()).at(-1), [`Closing ${day}`, 300]);
});

browserTest("a day that was left open is closed first, and the next sells on", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  const first = await setDay(till, 3, 2);
  await till.sell(1, "Espresso");
  const second = await setDay(till, 3, 4);
  await till.sell(2, "Croissant");
  await till.press(`Close ${first}`);
  await till.shows("#day", [`${second} is open.`]);
  await till.sell(3, "Croissant");
  await till.press(`Close ${second}`);
  await eventually(
    async () => (await till.arrivals()).filter(([text]) => text.startsWith("Closing")),
    [
      [`Closing ${first}`, 240],
      [`Closing ${second}`, 560],
    ],
  );
});

browserTest("a clock that has gone back is shown to the cashier, who decides", async ({ newTab, t }) => {
  const till = await openTill(newTab, await startSite(t));
  const day = await setDay(till, 3, 20);
  await till.sell(1, "Espresso");
  await setDay(till, 3, 2);
  for (const label of ["Croissant", "Charge"]) await till.press(label);
  const shown = new Date(new Date().getFullYear(), 2, 2).toLocaleDateString("en", { dateStyle: "full" });
  await till.shows("dialog[open] h2", [`Is today ${shown}?`]);
  await till.press("No, the clock is wrong");
  await till.shows("#charged", ["Not charged. Set this device's date, and try again."]);

  await setDay(till, 3, 20);
  await till.sell(2);
  await setDay(till, 3, 2);
  for (const label of ["Croissant", "Charge"]) await till.press(label);
  await till.shows("dialog[open] h2", [`Is today ${shown}?`]);
  await till.press("Yes, that is today");
  await till.shows("#charged", [`Receipt ${till.receipt(3)}`]);

  await setDay(till, 15, 20);
  await till.press(`Close ${day}`);
  await eventually(() => till.isVisible("#clock-dialog"), true);
  await till.press("Yes, that is today");
  // The closing also has the sale that was dated 2 March.
  await eventually(async () => (await till.arrivals()).at(-1), [`Closing ${day}`, 800]);
});

browserTest(
  "each receipt shows a hash over the one before, which head office can confirm",
  async ({ newTab, t }) => {
    const real = createHeadOffice();
    let claimed;
    const headOffice = (request, response) =>
      claimed ? response.end(JSON.stringify(claimed)) : real(request, response);
    const till = await openTill(newTab, await startSite(t, { headOffice }));
    await till.sell(1, "Espresso");
    await till.sell(2, "Croissant");
    await till.shows("#receipts .badge", ["synced", "synced"]);

    const receipts = await till.tab.run(async () => {
      const { db } = document.getElementById("inspector");
      const { options } = (await db.status()).series[0];
      return (await db.series("receipts", options).list()).items;
    });
    const hashes = [];
    for (const { link, text, date, data } of receipts) {
      const message = JSON.stringify([link.seq, link.at, "issue", text, date, data, null, hashes.at(-1)]);
      hashes.push(createHash("sha256").update(message).digest("hex"));
    }
    await till.shows("#receipts .link", [
      `Link 2 · ${hashes[1].slice(0, 12)}`,
      `Link 1 · ${hashes[0].slice(0, 12)}`,
    ]);
    const uploads = await till.uploads();
    assert.deepEqual(
      uploads.map(({ link }) => link.value),
      hashes,
    );
    await till.press("Verify");
    await till.shows("#verdict", ["Intact through link 2. Head office confirms link 2."]);

    // What head office holds if the till has gone back to an older copy of itself.
    claimed = [...uploads, { ...uploads[1], link: { seq: 3, value: "9f2c" } }];
    await till.press("Verify");
    await till.shows("#verdict", ["Link 3 is missing or was changed."]);
  },
);
