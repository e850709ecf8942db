import assert from "node:assert/strict";
import { test } from "node:test";
import { SimulatedDevice } from "../../server/support/device.js";
import { browserTest } from "../../support/index.js";
import { eventually } from "../../support/site.js";
import { chromium, openOffice, openTill, receipt, setClock, startShop } from "../../support/till.js";

const HTML = `<img src=x> & ${"more".repeat(40)}`;

browserTest(
  "head office shows each till, with users' text as text, and fits a phone",
  chromium,
  async ({ newTab, t }) => {
    const shop = await startShop(t);
    const office = await openOffice(newTab, shop);
    await office.shows("#no-tills:not([hidden])", [
      "No till has been opened yet. Open one, and it appears here.",
    ]);
    const first = await openTill(newTab, shop);
    await first.sell(receipt(1), "Espresso");
    await first.sell(receipt(2), "Croissant");
    await first.voidReceipt(receipt(1), ` ${HTML} `);
    await first.shows("#receipts .danger, #receipts img", [`Void: ${HTML}`]);
    await first.press("Close");
    await eventually(() => shop.arrivals("closings"), [["T1-Z1", 280]]);
    const second = await openTill(newTab, shop, "?till=b");
    await setClock(second, new Date(Date.now() - 3 * 3_600_000));
    await second.press("Send now");

    await office.tab.page.bringToFront();
    await office.tab.page.setViewport({ width: 340, height: 700 });
    await office.shows("#tills h2", ["Till 1", "Till 2"]);
    await office.shows("dd:not(:first-of-type)", [
      ...["Right", "None", "None", "Intact"],
      ...["3 hours behind", "None", "None", "Intact"],
    ]);
    assert.match((await office.texts("dd"))[0], /^(Just now|\d+ \w+ ago)$/);
    await office.shows("#till-1 tr, #tills img", [
      [`T1-Z1${new Date().toLocaleDateString("sv")}: 2 receipts, 1 void`, "€2.80"],
      [receipt(2), "€2.80"],
      [`${receipt(1)}Void: ${HTML}`, "€2.40"],
    ]);
    assert.equal(
      await office.tab.run(() => document.documentElement.scrollWidth),
      await office.tab.run(() => document.documentElement.clientWidth),
    );
    await shop.stop();
    await office.shows("#reach, #tills h2", ["The server is out of reach", "Till 1", "Till 2"]);
  },
);

browserTest(
  "head office shows missing numbers, a copy's doubles and a broken link",
  chromium,
  async ({ newTab, t }) => {
    const shop = await startShop(t);
    const original = await SimulatedDevice.register(`${shop.url}till/api/exchange`, "anyone");
    const copy = original.clone();
    // Anyone may post to the demo, so the page must cope with documents of any shape.
    const sale = { series: "receipts", text: HTML, data: null };
    original.issue(sale, { chained: true }).link.value = "changed";
    for (const number of [2, 3]) original.issue({ ...sale, number });
    await original.sync({}, 1);
    copy.issue(sale);
    copy.leave();
    for (let turn = 0; turn < 2; turn++) await copy.sync();

    const office = await openOffice(newTab, shop);
    await office.shows("#till-1 dd .danger", ["receipts 2–3", "Link 1 does not verify"]);
    await office.shows("#till-2 :is(.badge, dd .danger)", ["copy of till 1", HTML]);
    await office.shows("#error, #tills tr, #tills img", ["", [HTML, "–"]]);
  },
);

browserTest("a retired till stops selling, and can start as a new one", async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openTill(newTab, shop);
  await till.sell(receipt(1), "Espresso");
  const office = await openOffice(newTab, shop);
  await office.press("Retire", "#till-1 button");
  await office.shows("dialog[open] h2", ["Retire till 1?"]);
  await office.press("Retire it");
  await office.shows("#error, #till-1 .badge", ["", "retired"]);

  await till.press("Send now");
  await till.shows("#sync-text, #halt-text", [
    "Head office has retired this till.",
    "A retired till can no longer sell.",
  ]);
  for (const label of ["Croissant", "Charge"]) await till.press(label);
  await till.shows("#charged", ["Not charged. Sales are halted. The notice above says why."]);
  await till.press("Start as a new till", "button:not([hidden])");
  await eventually(
    () => till.texts("#notices, #device, #offline-ready").catch(() => []),
    ["", "Till 2", "Loads offline"],
  );
  await till.sell(receipt(1, 2));
});

test("the route that retires a till refuses a form, and a till that it does not know", async (t) => {
  const { url } = await startShop(t);
  const post = async (type, body) =>
    (await fetch(`${url}till/api/retire`, { method: "POST", headers: { "Content-Type": type }, body }))
      .status;
  assert.equal(await post("text/plain", "1"), 415);
  for (const body of ["1", "{", '"1"']) assert.equal(await post("application/json", body), 404);
});
