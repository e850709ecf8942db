import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { ascending, oneTo } from "../../support/numbering.js";
import { scaled } from "../../support/scale.js";
import { join, joinedTabs } from "../../support/sessions.js";

const total = scaled({ short: 2_000, full: 10_000 });
const tills = ["A", "B", "C"];

/** Issues every `step`th sale from `first` on, 32 at a time, each with its upload job. */
async function issueShare(first, step, total, tills) {
  const receipts = db.series("receipts", { by: ["till"] });
  const issued = [];
  let next = first;
  async function caller() {
    while (next < total) {
      const sale = next;
      next += step;
      const till = tills[Math.floor(sale / step) % tills.length];
      const { number } = await receipts.issue({ till }, { data: sale, enqueue: jobs });
      issued.push({ till, number, sale });
    }
  }
  await Promise.all(Array.from({ length: 32 }, caller));
  return issued;
}

async function storedDocuments() {
  const receipts = db.series("receipts", { by: ["till"] });
  const stored = [];
  for (let page = {}; page.next !== null; ) {
    page = await receipts.list({ limit: 1_000, after: page.next });
    stored.push(...page.items.map(({ key, number, data }) => ({ till: key.till, number, sale: data })));
  }
  return stored;
}

/** Completes 200 jobs and then sticks, with 16 more in hand. Gives the ids of both kinds. */
function workUntilStuck() {
  const completed = [];
  const stuck = [];
  let started = 0;
  return new Promise((resolve) => {
    const handler = async (job) => {
      if (++started <= 200) {
        await job.complete();
        return void completed.push(job.payload.data);
      }
      if (stuck.push(job.id) === 16) resolve({ completed, stuck });
      await forever();
    };
    jobs.work(handler, { concurrency: 16 });
  });
}

function startWorking() {
  globalThis.completed = [];
  globalThis.rescued = [];
  const handler = async (job) => {
    await job.complete();
    completed.push(job.payload.data);
    if (job.crashes > 0) rescued.push(job.id);
  };
  globalThis.worker = jobs.work(handler, { concurrency: 32 });
}

browserTest(
  `4 tabs and 2 workers issue ${total.toLocaleString("en")} documents, then complete each one's job once although a holder is killed`,
  { timeout: 900_000 },
  async (context) => {
    const options = { busyTimeoutMs: Infinity };
    const tabs = await joinedTabs(context, 4, options);
    const victim = await join(await tabs[0].worker(), context.store, options);
    const survivors = [...tabs, await join(await tabs[1].worker(), context.store, options)];
    const sessions = [victim, ...survivors];

    const shares = sessions.map((session, index) =>
      session.run(issueShare, index, sessions.length, total, tills),
    );
    const issued = (await Promise.all(shares)).flat();
    assert.equal(issued.length, total);
    for (const till of tills) {
      const numbers = issued.filter((document) => document.till === till).map(({ number }) => number);
      assert.deepEqual(ascending(numbers), oneTo(numbers.length));
    }
    const inListOrder = issued.toSorted((a, b) => a.till.localeCompare(b.till) || a.number - b.number);
    assert.deepEqual(await tabs[2].run(storedDocuments), inListOrder);

    const { completed, stuck } = await victim.run(workUntilStuck);
    await Promise.all(survivors.map((session) => session.run(startWorking)));
    await tabs[3].run(() => until(() => completed.length > 0));
    await victim.terminate();
    await tabs[3].waitFor(async () => (await jobs.counts()).unfinished === 0);
    const reports = await Promise.all(
      survivors.map((session) =>
        session.run(() => worker.stop().then(() => ({ completed, rescued, errors: reported() }))),
      ),
    );
    const everySale = ascending([...completed, ...reports.flatMap((report) => report.completed)]);
    assert.deepEqual(everySale, [0, ...oneTo(total - 1)]);
    assert.deepEqual(ascending(reports.flatMap(({ rescued }) => rescued)), ascending(stuck));
    assert.deepEqual(
      reports.flatMap(({ errors }) => errors),
      [],
    );
  },
);
