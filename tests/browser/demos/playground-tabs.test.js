import { wipeTwice } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { inSession, openPlayground } from "../../support/playground.js";

const FOLLOWED = "Another tab started over, or the site's data was cleared. This tab has followed.";

browserTest("a second playground follows when the first starts over, and drops no press", async (context) => {
  const first = await openPlayground(context);
  const second = await openPlayground(context, first);
  await first.press("Issue", inSession("A"));
  await second.press("Add a session");
  await second.shows("#documents .chip", ["A"]);
  await first.press("Start over");
  await second.shows("#error, #notice", ["", FOLLOWED]);
  await second.shows("#documents .chip", []);
  await second.settled();
  await second.press("Issue", inSession("D2"));
  await first.shows("#documents .chip", ["D2"]);

  // This press has reached its session's worker, and the store goes before the call is made.
  await second.tab.run(() => {
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (...message) {
      Worker.prototype.postMessage = postMessage;
      globalThis.deliver = () => this.postMessage(...message);
    };
    document.querySelector("#session-B2 [value=issue]").click();
  });
  await second.tab.waitFor(() => "deliver" in globalThis);
  await first.press("Start over");
  await second.tab.run(() => deliver());
  await second.settled();
  await first.shows("#documents .chip", ["B2"]);
});

browserTest(
  "a playground follows although the deletion lands while it opens the new store",
  async (context) => {
    const page = await openPlayground(context);
    await page.tab.run(wipeTwice, "counterfoil-playground");
    await page.shows("#error, #notice", ["", FOLLOWED]);
    await page.press("Issue", inSession("A"));
    await page.shows("#documents .chip", ["A"]);
  },
);

browserTest(
  "each tab's sessions have names of their own, in every tab's tables and timeline",
  async (context) => {
    const first = await openPlayground(context);
    for (const label of ["Issue", "Add job", "Add job", "Claim"]) await first.press(label, inSession("A"));
    const second = await openPlayground(context, first);
    for (const label of ["Issue", "Claim"]) await second.press(label, inSession("A2"));
    for (const page of [first, second]) {
      await page.shows("#documents .chip", ["A", "A2"]);
      await page.shows("#jobs td:nth-child(4)", ["A", "A2"]);
      await page.shows("#timeline :is(.chip, .hold)", [
        "A",
        "job 1 held",
        "A2",
        "job 2 held",
        "B",
        "B2",
        "C",
        "C2",
      ]);
    }
    await second.tab.close();
    await first.shows("#timeline :is(.chip, .hold)", ["A", "job 1 held", "A2", "job 2 killed", "B", "C"]);
  },
);
