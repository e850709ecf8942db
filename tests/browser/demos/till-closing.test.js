import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { doubleTap, eventually } from "../../support/site.js";
import { chromium, openTill, receipt, setClock, startShop, twoDays } from "../../support/till.js";

/** A till with a sale on each of two days, both open. */
async function sellOnTwoDays({ newTab, t }) {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  const days = [];
  for (const moment of twoDays()) {
    days.push(await setClock(till, moment));
    await till.sell(receipt(days.length), days.length === 1 ? "Espresso" : "Croissant");
  }
  return { shop, till, days, closings: () => shop.arrivals("closings") };
}

browserTest("a closing totals its day, goes to head office and stops sales", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  const day = new Date().toLocaleDateString("sv");
  await till.sell(receipt(1), "Espresso");
  await till.sell(receipt(2), "Croissant", "Lemon tart");
  await till.voidReceipt(receipt(1), "Wrong table");
  await till.shows("#receipts .danger", ["Void: Wrong table"]);
  await till.press(`Close ${day}`);
  await till.shows("#day", [`Closed ${day}: €7.30 from 2 receipts, 1 void.`]);
  for (const label of ["Pot of tea", "Charge"]) await till.press(label);
  await till.shows("#charged", ["Not charged. That day is closed. Reopen it under Closing."]);

  await till.press("Reopen");
  await till.shows("#day", [`${day} is open.`]);
  await till.sell(receipt(3));
  await till.press(`Close ${day}`);
  await till.shows("#day", [`Closed ${day}: €3.00 from 1 receipt, 0 void.`]);
  await eventually(
    () => shop.arrivals("closings"),
    [
      ["T1-Z1", 730],
      ["T1-Z2", 300],
    ],
  );
  await till.press("Verify");
  await till.shows("#verdict", ["Intact. Links checked: 6."]);
});

browserTest("a receipt of a closed day is voided the next morning", async (context) => {
  const { till, days, closings } = await sellOnTwoDays(context);
  await till.press(`Close ${days[0]}`);
  await till.shows("#reopen[aria-disabled=false]", [`Reopen ${days[0]}`]);
  await till.voidReceipt(receipt(1), "Returned");
  await till.shows("#void-closed, #void-confirm", [
    `Its day, ${days[0]}, is closed. This reopens it, so close it again afterwards.`,
    "Reopen and void",
  ]);
  await till.shows("#error, #receipts .danger", ["", "Void: Returned"]);
  for (const day of days) await till.press(`Close ${day}`);
  await eventually(closings, [
    ["T1-Z1", 240],
    ["T1-Z2", -240],
    ["T1-Z3", 280],
  ]);
});

browserTest(
  "a double tap on Close closes one of two open days, and shows its report",
  chromium,
  async (context) => {
    const { till, days, closings } = await sellOnTwoDays(context);
    const news = `Closed ${days[0]}: €2.40 from 1 receipt, 0 void. ${days[1]} is open.`;
    await till.shows("#close-day", [`Close ${days[0]}`]);
    await doubleTap(till.tab, "#close-day", () => till.shows("#day", [news]));
    // This sale would be refused if the second day had been closed.
    await till.sell(receipt(3), "Espresso");
    await till.shows("#day", [news]);
    await eventually(closings, [["T1-Z1", 240]]);
  },
);

browserTest("a clock that has gone back is shown to the cashier, who decides", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  await till.sell(receipt(1), "Espresso");
  await shop.stop();
  const past = new Date(new Date().getFullYear() - 1, 2, 2, 12);
  await setClock(till, past);
  const question = `Is today ${past.toLocaleDateString("en", { dateStyle: "full" })}?`;
  for (const label of ["Croissant", "Charge"]) await till.press(label);
  await till.shows("dialog[open] h2", [question]);
  await till.press("No, the clock is wrong");
  await till.shows("#charged", ["Not charged. Set this device's date, and try again."]);

  await till.press("Charge");
  await till.shows("dialog[open] h2", [question]);
  await till.press("Yes, that is today");
  await till.shows("#charged", [`Receipt T1-${past.getFullYear()}-00001`]);
  assert.equal(await till.isVisible("#clock-dialog"), false);
});
