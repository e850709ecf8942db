import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { inSession, openPlayground } from "../../support/playground.js";
import { doubleTap, eventually, screen } from "../../support/site.js";

const inChromium = { browsers: ["chromium"] };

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
    ["2016", "B", "1", "2016-B-001", "A"],
    ["2016", "A", "4", "2016-A-004", "B"],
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

browserTest(
  "a double tap on Kill kills one session, and one on Issue issues twice",
  inChromium,
  async (context) => {
    const page = await openPlayground(context);
    await page.tab.page.setViewport({ width: 360, height: 2400 });
    await doubleTap(page.tab, "#session-A [value=kill]", page.settled);
    await page.settled();
    assert.deepEqual(await page.texts("#sessions h3"), ["Session B", "Session C"]);
    await page.shows("#notice", ["Session A was killed."]);
    await doubleTap(page.tab, "#session-B [value=issue]", page.settled);
    await page.shows("#documents td:nth-child(3)", ["1", "2"]);
  },
);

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

browserTest("an example that needs an empty store says so, before and after", inChromium, async (context) => {
  const page = await openPlayground(context);
  for (const [label, start] of [
    ["Issue six", "counters"],
    ["Claim in turn", "jobs"],
  ]) {
    await page.press("Start over");
    await page.shows(".ticket small:not([hidden])", []);
    await page.press(label);
    await page.shows("#notice", [""]);
    await page.shows(".ticket small:not([hidden])", ["Starts over first"]);
    await page.press(label);
    await page.shows("#notice", [
      `Started over with an empty store, since this example starts its ${start} at 1.`,
    ]);
  }
});

browserTest("the newest documents are listed last, whatever their keys", inChromium, async (context) => {
  const page = await openPlayground(context);
  for (const label of ["Burst", "Burst", "Issue six"]) await page.press(label);
  const texts = await page.texts("#documents code");
  assert.equal(texts.length, 100);
  assert.deepEqual(texts.slice(-6), [
    "2016-A-001",
    "2016-A-002",
    "2016-A-003",
    "2016-B-001",
    "2016-A-004",
    "2017-A-001",
  ]);
  await page.shows("#documents-more[hidden]", []);
});

browserTest("a claim or a rescue that gets no job says why", inChromium, async (context) => {
  const page = await openPlayground(context);
  const resultOf = async (label, session) => {
    await page.press(label, inSession(session));
    return (await page.lastCall()).at(-1);
  };
  assert.equal(await resultOf("Claim", "A"), "no job is ready");
  assert.equal(await resultOf("Lock NOWAIT", "A"), "there is no job 2");
  for (let kills = 0; kills < 10; kills++) await page.press("Kill mid-job");
  await page.shows("#crash-result b.danger", ["job 1 is dead after 10 crashes"]);
  await page.shows("#recoveries li:last-child", [
    "J died holding job 1. Nobody took it over: job 1 is dead after 10 crashes.",
  ]);
  for (const label of ["Add job", "Claim", "Complete"]) await page.press(label, inSession("K"));
  assert.equal(await resultOf("Lock NOWAIT", "K"), "job 2 is done");
});

browserTest("the playground works by keyboard and fits a phone", inChromium, async (context) => {
  const { tab, shows, settled } = await openPlayground(context);
  await tab.page.setViewport({ width: 340, height: 700 });
  await tab.page.focus("nav a:last-child");
  for (const key of ["Tab", "Tab", "Enter"]) await tab.page.keyboard.press(key);
  await shows("#claiming-result b", ["2, 4, null", "2, 4, null"]);
  await tab.page.focus("#session-A [value=kill]");
  await tab.page.keyboard.press("Space");
  await settled();
  await eventually(() => tab.run(() => document.activeElement.textContent), "Add a session");
  assert.equal(
    await tab.run(() => document.documentElement.scrollWidth - document.documentElement.clientWidth),
    0,
  );
});
