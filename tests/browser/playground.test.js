import assert from "node:assert/strict";
import { browserTest } from "../support/index.js";
import { eventually, screen, startSite } from "../support/site.js";

const inSession = (name) => `#session-${name} button`;

async function openPlayground({ newTab, t }) {
  const tab = await newTab((await startSite(t)).url);
  const page = screen(tab);
  const settled = async () => {
    await tab.waitFor(() => document.querySelector("main").getAttribute("aria-busy") === "false");
    assert.deepEqual(await page.texts("#error"), [""]);
  };
  await settled();
  const press = async (label, selector) => {
    await page.press(label, selector);
    await settled();
  };
  const lastCall = async () => (await page.texts("#calls tr")).at(-1);
  return { ...page, tab, press, settled, lastCall };
}

browserTest("the numbering example gives 1, 2, 3, 1, 4, 1, each time that it runs", async (context) => {
  const page = await openPlayground(context);
  for (let run = 0; run < 2; run++) {
    await page.press("Issue six");
    await page.shows("#numbering-result b", ["1, 2, 3, 1, 4, 1", "1, 2, 3, 1, 4, 1"]);
    await page.shows("#control tr", [
      ["2016", "A", "4", "4"],
      ["2016", "B", "1", "1"],
      ["2017", "A", "1", "1"],
    ]);
  }
  await page.shows("#documents tr", [
    ["2016", "A", "1", "2016-A-001", "A"],
    ["2016", "A", "2", "2016-A-002", "B"],
    ["2016", "A", "3", "2016-A-003", "C"],
    ["2016", "A", "4", "2016-A-004", "B"],
    ["2016", "B", "1", "2016-B-001", "A"],
    ["2017", "A", "1", "2017-A-001", "C"],
  ]);
  const [session, sql, call, result] = await page.lastCall();
  assert.deepEqual([session, call, result], ["C", 'docs.issue({ year: 2017, type: "A" })', "2017-A-001"]);
  assert.match(sql, /INSERT INTO docs .*\(2017, 'A'\)/s);
});

browserTest(
  "the claiming example gives 2, 4 and null, and the buttons carry on from there",
  async (context) => {
    const page = await openPlayground(context);
    await page.press("Claim in turn");
    await page.shows("#claiming-result b", ["2, 4, null", "2, 4, null"]);
    await page.shows("#jobs td:nth-child(3)", ["done", "running", "done", "running", "done"]);
    await page.shows("#jobs td:nth-child(4)", ["–", "A", "–", "B", "–"]);

    await page.press("Lock NOWAIT", inSession("C"));
    assert.deepEqual((await page.lastCall()).slice(2), ["jobs.claimById(2)", "LOCKED"]);
    await page.press("Release", inSession("A"));
    await page.press("Lock NOWAIT", inSession("C"));
    await page.press("Complete", inSession("B"));
    await page.press("Add a session");
    await page.press("Add job", inSession("D"));
    await page.press("Claim", inSession("D"));
    await page.shows("#sessions .badge", ["idle", "idle", "holds job 2", "holds job 6"]);
    await page.shows("#jobs td:nth-child(3)", ["done", "running", "done", "done", "done", "running"]);
  },
);

browserTest("a burst repeats no number, and the naive counter does", async (context) => {
  const page = await openPlayground(context);
  await page.press("Burst");
  await page.shows(
    "#burst-numbers > *",
    Array.from({ length: 60 }, (_, index) => `${index + 1}`),
  );
  await page.shows("#burst-result b", ["60", "0"]);

  await page.press("Naive counter", "label");
  await page.press("Burst");
  const numbers = await page.texts("#burst-numbers > *");
  const repeatCount = numbers.length - new Set(numbers).size;
  assert.ok(repeatCount > 0);
  await page.shows("#burst-result b", ["60", `${repeatCount}`]);
});

browserTest("a killed session's job passes to another, and the timeline gives the time", async (context) => {
  const page = await openPlayground(context);
  await page.press("Kill mid-job");
  await page.shows("#sessions h3", ["Session B", "Session C"]);
  await page.shows("#jobs tr", [["1", "payload 1", "running", "B"]]);

  await page.press("Kill", inSession("B"));
  await page.press("Kill", inSession("C"));
  await page.press("Complete", inSession("D"));
  await page.shows("#timeline .hold", ["job 1 killed", "job 1 killed", "job 1 killed", "job 1 done"]);
  assert.match((await page.texts("#recoveries li"))[0], /^A died holding job 1\. B had it \d+ ms later\.$/);
});

browserTest("cancelling a job in the inspector takes it from its session", async (context) => {
  const page = await openPlayground(context);
  await page.press("Add job", inSession("A"));
  await page.press("Claim", inSession("A"));
  await page.press("Inspector", "summary");
  const inspector = screen(page.tab, "#inspector");
  await inspector.press("jobs #1");
  await inspector.press("Cancel");
  await page.shows("#timeline .hold", ["job 1 lost"]);
  await page.shows("#sessions .badge", ["idle", "idle", "idle"]);
});

browserTest("the store outlives a reload, until Start over", async (context) => {
  const page = await openPlayground(context);
  await page.press("Issue", inSession("A"));
  await page.tab.reload();
  await page.settled();
  await page.press("Issue", inSession("B"));
  await page.shows("#documents td:nth-child(3)", ["1", "2"]);
  await page.press("Start over");
  await page.press("Issue", inSession("C"));
  await page.shows("#documents td:nth-child(3)", ["1"]);
});

browserTest("a second playground carries on when the first starts over", async (context) => {
  const first = await openPlayground(context);
  const secondTab = await context.newTab(await first.tab.run(() => location.href));
  const second = screen(secondTab);
  await second.press("Issue", inSession("A"));
  await first.shows("#documents td:nth-child(5)", ["A"]);
  await first.press("Start over");
  await second.press("Issue", inSession("B"));
  await second.shows("#documents td:nth-child(5)", ["B"]);
  await first.shows("#documents td:nth-child(5)", ["B"]);
});

browserTest(
  "the playground works by keyboard and fits a phone",
  { browsers: ["chromium"] },
  async (context) => {
    const { tab, shows, settled } = await openPlayground(context);
    await tab.page.setViewport({ width: 340, height: 700 });
    for (const key of ["Tab", "Tab", "Tab", "Tab", "Enter"]) await tab.page.keyboard.press(key);
    await shows("#claiming-result b", ["2, 4, null", "2, 4, null"]);
    await tab.page.focus("#session-A [value=kill]");
    await tab.page.keyboard.press("Space");
    await settled();
    await eventually(() => tab.run(() => document.activeElement.textContent), "Add a session");
    assert.equal(
      await tab.run(() => document.documentElement.scrollWidth - document.documentElement.clientWidth),
      0,
    );
  },
);
