import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { chromium, openTill, receipt, startShop } from "../../support/till.js";

async function openOnPhone(newTab, shop) {
  const till = await openTill(newTab, shop);
  await till.tab.page.setViewport({ width: 360, height: 1400 });
  return till;
}

/** Where the controls that stay on the page are. */
const places = ({ tab }) =>
  tab.run(async () => {
    await document.fonts.ready;
    return Array.from(
      document.querySelectorAll("#send-now, #products button, #charge, #back-up"),
      (control) => {
        const { x, y } = control.getBoundingClientRect();
        return [control.id || control.name, x + scrollX, y + scrollY];
      },
    );
  });

/** Gives a function that taps where `selector` is now, whatever has come there since. */
async function fingerOn({ tab }, selector) {
  const { x, y, width, height } = await (await tab.page.$(selector)).boundingBox();
  return () => tab.page.mouse.click(x + width / 2, y + height / 2);
}

browserTest("nothing moves as a warning comes and goes", chromium, async ({ newTab, t }) => {
  const shop = await startShop(t);
  const till = await openOnPhone(newTab, shop);
  const before = await places(till);
  await shop.stop();
  await till.sell(receipt(1), "Espresso");
  await till.shows("#unsent, #sync.warning button", ["1 to send", "Send now"]);
  assert.deepEqual(await places(till), before);
  await shop.restart();
  await till.press("Send now");
  await till.shows("#unsent, #sync.warning button", ["All sent"]);
  assert.deepEqual(await places(till), before);
});

browserTest("a second tap on Charge meets Charge", chromium, async ({ newTab, t }) => {
  const till = await openOnPhone(newTab, await startShop(t));
  for (const product of await till.texts("#products b")) await till.press(product);
  const tap = await fingerOn(till, "#charge");
  await tap();
  await till.shows("#charged, #receipts code", [`Receipt ${receipt(1)}`, receipt(1)]);
  await till.tab.run(() => addEventListener("pointerup", ({ target }) => (globalThis.tapped = target.id)));
  await tap();
  assert.equal(await till.tab.run(() => tapped), "charge");
});

browserTest("a second tap on − leaves the other lines alone", chromium, async ({ newTab, t }) => {
  const till = await openOnPhone(newTab, await startShop(t));
  for (const product of ["Espresso", "Croissant"]) await till.press(product);
  const tap = await fingerOn(till, '[aria-label="Remove one Espresso"]');
  await tap();
  await tap();
  await till.shows("#basket td:first-child", ["1 × Croissant"]);
});

browserTest("the till works by keyboard and fits a phone", chromium, async ({ newTab, t }) => {
  const till = await openTill(newTab, await startShop(t));
  const { page } = till.tab;
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.setViewport({ width: 340, height: 700 });
  await page.focus('#products [name="Lemon tart"]');
  // Two tarts in, one out, and on to Charge.
  await press("Enter", "Enter", "Tab", "Enter", "Tab", "Enter");
  await till.shows("#receipts td:nth-child(2)", ["€4.50"]);
  await page.focus("#find");
  await press("Tab", "Tab", "Enter");
  await till.shows("dialog[open] h2", [`Void ${receipt(1)}?`]);
  await page.keyboard.type("Dropped\n");
  await till.shows("#receipts .danger", ["Void: Dropped"]);
  assert.equal(await till.tab.run(() => document.activeElement.ariaLabel), `Void ${receipt(1)}`);
  assert.equal(
    await till.tab.run(() => document.documentElement.scrollWidth - document.documentElement.clientWidth),
    0,
  );
});
