import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { openBoth } from "../../support/inspector.js";
import { eventually } from "../../support/site.js";

browserTest(
  "it has a width in a parent that shrinks to fit, and never more than there is",
  async (context) => {
    const { tab } = await openBoth(context);
    const misfits = await tab.run(() => {
      const parents = [
        ["div", { display: "flex" }],
        ["div", { display: "flex", width: "320px" }],
        ["div", { position: "fixed", right: "0", bottom: "0" }],
        ["div", { position: "fixed", left: "calc(100% - 320px)" }],
        ["dialog", {}],
      ];
      return parents.flatMap(([name, style]) => {
        const parent = document.body.appendChild(document.createElement(name));
        Object.assign(parent.style, style);
        parent.append(inspector);
        parent.showModal?.();
        const { width, right } = inspector.getBoundingClientRect();
        const fits = width >= 300 && right <= Math.min(innerWidth, parent.getBoundingClientRect().right) + 1;
        return fits ? [] : [{ name, style, width }];
      });
    });
    assert.deepEqual(misfits, []);
  },
);

browserTest(
  "a detail opens in view, stays while sales go on, and can be read whole",
  { browsers: ["chromium"] },
  async (context) => {
    const { app, tab, view, fact } = await openBoth(context);
    await app.run(async () => {
      globalThis.sales = db.series("sales", { format: "S-{n:2}" });
      globalThis.sell = (length) => Promise.all(Array.from({ length }, () => sales.issue()));
      let deep = "the bottom";
      for (let depth = 0; depth < 30; depth++) deep = [deep];
      await sales.issue({}, { data: { long: "x".repeat(30_000), deep } });
      await sell(24);
    });
    const isTitleInView = () => {
      const { top, bottom } = inspector.shadowRoot.querySelector("h3").getBoundingClientRect();
      return top >= 0 && bottom <= innerHeight;
    };
    await view.press("Documents");
    for (const [width, text] of [
      [1100, "S-02"],
      [360, "S-01"],
    ]) {
      await tab.page.setViewport({ width, height: 500 });
      await view.press(text);
      await view.shows("h3", [text]);
      assert.ok(await tab.run(isTitleInView), `at ${width} px`);
    }
    await app.run(() => sell(2));
    await view.shows("tr:last-child td button", ["S-03"]);
    await view.shows("h3", ["S-01"]);
    assert.ok(await tab.run(isTitleInView));

    await view.press("Show more");
    await eventually(async () => /x{30000}.*the bottom/s.test(await fact("Data")), true);
    const hiddenPx = await tab.run(() => {
      const { scrollHeight, clientHeight } = inspector.shadowRoot.querySelector("pre");
      return scrollHeight - clientHeight;
    });
    assert.equal(hiddenPx, 0);

    await view.press("S-27");
    await view.shows("h3", ["S-27"]);
    await view.press("Close");
    await view.shows("h3", []);
    await view.shows(":focus", ["S-27"]);
  },
);
