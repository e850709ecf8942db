import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { oneTo, openNumbering } from "../../support/numbering.js";

browserTest("a reversed page costs the same few requests, however long it is", async ({ newTabs, store }) => {
  const [tab] = await openNumbering(await newTabs(1), store, "series");
  const limits = [5, 198, 199, 200, 1_000];
  const pages = await tab.run(async (limits) => {
    const { tally } = await import("/tests/bench/page/tally.js");
    await times(200, () => numbers.issue());
    await numbers.list();
    const pages = [];
    for (const limit of limits) {
      let page;
      const { requests } = await tally(async () => {
        page = await numbers.list({ reverse: true, limit });
      });
      pages.push({ requests, numbers: page.items.map(({ number }) => number), isLast: page.next === null });
    }
    return pages;
  }, limits);

  const { requests } = pages[0];
  const newestFirst = oneTo(200).reverse();
  assert.deepEqual(
    pages,
    limits.map((limit) => ({ requests, numbers: newestFirst.slice(0, limit), isLast: limit >= 200 })),
  );
  assert.ok(requests <= 7, `${requests} requests`);
});
