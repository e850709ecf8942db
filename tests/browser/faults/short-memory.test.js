import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";

browserTest("a long walk goes on when no large buffer can be had", async ({ browser, newTab, store }) => {
  const tab = await newTab();
  const seen = await tab.run(async (store) => {
    const receipts = (await counterfoil.open(store)).series("receipts");
    const refused = [];
    globalThis.ArrayBuffer = new Proxy(ArrayBuffer, {
      construct(_, [bytes]) {
        refused.push(bytes / 2 ** 20);
        throw new RangeError("Array buffer allocation failed");
      },
    });
    await Promise.all(Array.from({ length: 1000 }, () => receipts.issue()));
    let walked = 0;
    for (let walk = 0; walk < 35; walk++) {
      for await (const _ of receipts.iterate()) walked++;
    }
    return { walked, refused };
  }, store);
  assert.equal(seen.walked, 35_000);
  // The buffers that hurry a collector, in MiB. Firefox asks for its size again and again.
  const refused = browser.name === "firefox" ? [...new Set(seen.refused)] : seen.refused;
  assert.deepEqual(refused, { chromium: [64], firefox: [0.5], webkit: [] }[browser.name]);
});
