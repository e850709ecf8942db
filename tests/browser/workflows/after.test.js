import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { scaled } from "../../support/scale.js";
import { join, joinedTabs, runJoined } from "../../support/sessions.js";

browserTest("a job gets the results of parents that another tab completes", async (context) => {
  const [waiter, completer] = await joinedTabs(context, 2);
  const before = await waiter.run(async () => {
    const [forms, photos] = [db.queue("forms"), db.queue("photos")];
    await Promise.all([forms.add("a"), jobs.add("b"), photos.add("c", { delayMs: 1e9 })]);
    await photos.add("child", {
      after: [
        { queue: "jobs", id: 1 },
        { queue: forms, id: 1 },
      ],
    });
    await photos.add("orphan", { after: [1] });
    await photos.cancel(1);
    photos.work(({ inputs }) => inputs);
    const { items } = await photos.list({ state: "unfinished" });
    return items.map((job) => [job.state, "inputs" in job, job.lastError?.name ?? null]);
  });
  assert.deepEqual(before, [
    ["blocked", false, null],
    ["dead", false, "ParentCancelled"],
  ]);
  await completer.run(async () => {
    await db.queue("forms").drain(() => ({ serverId: 7 }));
    await jobs.drain(() => null);
  });
  const { result } = await waiter.run(() => db.queue("photos").settled(2));
  assert.deepEqual(result, [null, { serverId: 7 }]);
});

browserTest("a bad `after` is refused, and adds nothing", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    await fill("parent");
    const elsewhere = (await counterfoil.open("another store")).queue("jobs");
    const invalid = [1, "11", [null], [1.5], [{ id: 1 }], [{ queue: jobs }], [{ queue: elsewhere, id: 1 }]];
    const codes = (...afters) => Promise.all(afters.map((after) => codeOf(jobs.add("child", { after }))));
    return {
      invalid: [...new Set(await codes(...invalid))],
      withDedupe: await codeOf(jobs.add("child", { after: [1], dedupe: "key" })),
      absent: await codes([1, 2], [{ queue: "unused", id: 1 }]),
      ahead: await codeOf(jobs.addMany([{ payload: 1, after: [3] }, { payload: 2 }])),
      many: await codes(Array(257).fill(1), Array(256).fill(1)),
      unfinished: (await jobs.counts()).unfinished,
    };
  });
  assert.deepEqual(seen, {
    invalid: ["INVALID_ARGUMENT"],
    withDedupe: "INVALID_ARGUMENT",
    absent: ["NOT_FOUND", "NOT_FOUND"],
    ahead: "NOT_FOUND",
    many: ["LIMIT_EXCEEDED", "resolved"],
    unfinished: 2,
  });
});

// A chain takes a commit for each of its jobs.
const long = { timeout: 1_800_000 };

browserTest("a chain, and one parent's children, cost requests in proportion", long, async (context) => {
  const size = scaled({ short: 200, full: 10_000 });
  const seen = await runJoined(
    context,
    {},
    async (size) => {
      let requests = 0;
      for (const name of ["get", "getAll", "put", "add", "delete"]) {
        spyOn(IDBObjectStore.prototype, name, () => void requests++);
      }
      const run = async (name, count, parentOf) => {
        const queue = db.queue(`${name} ${count}`, { keepDone: 0 });
        const before = requests;
        const children = Array.from({ length: count }, (_, at) => ({ payload: at, after: [parentOf(at)] }));
        await queue.addMany([{ payload: "first" }, ...children]);
        let deepest = 0;
        const step = ({ inputs = [-1] }) => {
          deepest = Math.max(deepest, inputs[0] + 1);
          return inputs[0] + 1;
        };
        const { done } = await queue.drain(step, { concurrency: 16 });
        return { done, deepest, requests: requests - before };
      };
      const both = async (...given) => [
        await run(given[0], size / 10, given[1]),
        await run(given[0], size, given[1]),
      ];
      return { chain: await both("chain", (at) => at + 1), fan: await both("fan", () => 1) };
    },
    size,
  );
  assert.deepEqual([seen.chain[1].deepest, seen.fan[1].deepest], [size, 1]);
  for (const [small, large] of Object.values(seen)) {
    assert.equal(large.done, size + 1);
    assert.ok(large.requests < 11 * small.requests, `${small.requests}, then ${large.requests}`);
  }
});

browserTest("a document stands for its job in after, also when it is replayed", async (context) => {
  const { inputs, codes } = await runJoined(context, {}, async () => {
    const [forms, outbox] = [
      db.series("forms", { by: ["site", "till"], period: "year" }),
      db.queue("outbox"),
    ];
    const issue = (options) => forms.issue({ site: "Ulm", till: 2 }, options);
    await outbox.add("earlier");
    const [first, replayed] = [
      await issue({ ref: "a", enqueue: outbox }),
      await issue({ ref: "a", enqueue: outbox }),
    ];
    const reordered = { ...replayed, key: { till: 2, site: "Ulm" } };
    await jobs.add("photo", { after: [first, { queue: outbox, id: 1 }, reordered] });
    await outbox.drain(({ id }) => `sent ${id}`);
    const bad = [await issue(), { ...first, number: 99 }, { series: "forms" }];
    const codes = await Promise.all(bad.map((parent) => codeOf(jobs.add("photo", { after: [parent] }))));
    return { inputs: (await jobs.claim()).inputs, codes };
  });
  assert.deepEqual(inputs, ["sent 2", "sent 1", "sent 2"]);
  assert.deepEqual(codes, ["INVALID_ARGUMENT", "NOT_FOUND", "INVALID_ARGUMENT"]);
});

browserTest("a bad parent or interval is refused with a message that leads to it", async (context) => {
  const [digits, missing, long] = await runJoined(context, {}, async () => {
    await fill("form");
    const calls = [
      jobs.add("photo", { after: ["1"] }),
      jobs.addMany(
        Array.from({ length: 100 }, (_, payload) => ({ payload, after: [1, payload === 70 ? 999 : 1] })),
      ),
      jobs.schedule("sync", { everyMs: 2 ** 53 - 1 }),
    ];
    return Promise.all(
      calls.map((call) =>
        call.then(
          () => "resolved",
          ({ message }) => message,
        ),
      ),
    );
  });
  assert.match(digits, /after\[0\] must be a job's id as a number/);
  assert.match(missing, /jobs\[70\]\.after\[1\] names job 999/);
  assert.match(long, /at most 4320000000000000/);
});

browserTest(
  "settled learns of a cancelled parent's last child with no worker and no timer",
  async (context) => {
    const tab = await join(await holdClock(await context.newTab()), context.store);
    const state = await tab.run(async () => {
      await fill("form");
      await jobs.addMany(Array.from({ length: 300 }, (_, payload) => ({ payload, after: [1] })));
      const settled = jobs.settled(301);
      await quiet();
      await jobs.cancel(1);
      return (await settled).state;
    });
    assert.equal(state, "dead");
  },
);
