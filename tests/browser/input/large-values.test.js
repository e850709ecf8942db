import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { readLimits } from "../../support/limits.js";
import { join, joinedTabs, runJoined } from "../../support/sessions.js";

const { VALUE_DEPTH, REF_LENGTH } = readLimits();

function defineNesting() {
  globalThis.shapes = {
    object: [(inner) => ({ inner }), (outer) => outer.inner],
    array: [(inner) => [inner], (outer) => outer[0]],
    map: [(inner) => new Map([[inner, 0]]), (outer) => [...outer.keys()][0]],
    set: [(inner) => new Set([inner]), (outer) => [...outer][0]],
  };
  globalThis.nest = (depth, shape = "object") => {
    let value = "core";
    for (let level = 0; level < depth; level++) value = shapes[shape][0](value);
    return value;
  };
  globalThis.depthOf = (value, shape) => {
    let depth = 0;
    for (let part = value; part !== "core"; part = shapes[shape][1](part)) depth++;
    return depth;
  };
}

browserTest("a value at the greatest depth is stored and read whole, in a worker too", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  // A worker has the smaller stack.
  const worker = await join(await tab.worker(), context.store);
  for (const place of [tab, worker]) {
    await place.run(defineNesting);
    await place.run(async (depth) => {
      for (const shape of Object.keys(shapes)) await db.series(shape).issue({}, { data: nest(depth, shape) });
    }, VALUE_DEPTH);
  }
  const depths = await worker.run(async () => {
    const read = async (shape) =>
      (await db.series(shape).list()).items.map(({ data }) => depthOf(data, shape));
    return (await Promise.all(Object.keys(shapes).map(read))).flat();
  });
  assert.deepEqual(depths, Array(8).fill(VALUE_DEPTH));
});

browserTest("a deeper value is refused wherever it enters", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  await tab.run(defineNesting);
  const seen = await tab.run(async (limit) => {
    const sales = db.series("sales");
    await fill("held", "handled");
    const claim = await jobs.claim();
    const entries = [
      (data) => sales.issue({}, { data }),
      (data) => sales.import([{ text: "1", data }]),
      (payload) => jobs.add(payload),
      (payload) => jobs.addMany([{ payload }]),
      (result) => claim.complete(result),
    ];
    // Chromium's own copy of a value 2,500 deep is null, and of one 50,000 deep an error.
    const values = [...Object.keys(shapes).map((shape) => nest(limit + 1, shape)), nest(2_500), nest(50_000)];
    const codes = await Promise.all(entries.flatMap((enter) => values.map((value) => codeOf(enter(value)))));
    await jobs.drain(() => nest(2_500));
    const { items } = await jobs.list();
    return {
      codes: [...new Set(codes)],
      jobs: items.map(({ state, lastError }) => [state, lastError?.message]),
      next: (await sales.peek()).number,
    };
  }, VALUE_DEPTH);
  assert.deepEqual(seen, {
    codes: ["LIMIT_EXCEEDED"],
    jobs: [
      ["running", undefined],
      ["dead", `The handler's result is nested more than ${VALUE_DEPTH} deep.`],
    ],
    next: 1,
  });
});

browserTest("cycles and shared parts add no depth", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const sale = { lines: [] };
    for (let count = 0; count < 5_000; count++) sale.lines.push({ sale, previous: sale.lines.at(-1) });
    const { payload } = await jobs.get((await jobs.add(sale)).id);
    return [payload.lines.length, payload.lines.at(-1).sale === payload];
  });
  assert.deepEqual(seen, [5_000, true]);
});

browserTest("a text that cannot fit is refused without being normalised", async (context) => {
  const seen = await runJoined(
    context,
    {},
    async (limit) => {
      let longest = 0;
      const { normalize } = String.prototype;
      String.prototype.normalize = function (form) {
        longest = Math.max(longest, this.length);
        return normalize.call(this, form);
      };
      const codes = [];
      for (const length of [16_000, 160_000]) {
        const text = `a${"\u0301\u0323".repeat(length / 2)}`;
        const calls = [db.series("sales").issue({}, { ref: text }), jobs.add(1, { group: text })];
        codes.push(...(await Promise.all([...calls, counterfoil.open(text)].map(codeOf))));
      }
      const longestRefused = longest;
      const decomposed = "\u03b1\u0313\u0300\u0345".repeat(limit);
      const { ref } = await db.series("sales").issue({}, { ref: decomposed });
      return { codes: [...new Set(codes)], isSpared: longestRefused <= limit, ref };
    },
    REF_LENGTH,
  );
  assert.deepEqual(seen, { codes: ["LIMIT_EXCEEDED"], isSpared: true, ref: "\u1f82".repeat(REF_LENGTH) });
});

browserTest("the message about a huge bad argument reads little of it", async (context) => {
  const seen = await runJoined(context, {}, async () => {
    const messageOf = (id) => jobs.get(id).catch(({ message }) => message.split(", not ")[1]);
    const readsOf = async (build) => {
      let reads = 0;
      const leaf = {
        get count() {
          return reads++;
        },
      };
      await messageOf(build(leaf));
      return reads;
    };
    const shared = (levels) => (leaf) => Array.from({ length: levels }).reduce((part) => [part, part], leaf);
    const wide = (length) => (leaf) => Array(length).fill(leaf);
    const builds = [shared(21), shared(24), wide(100_000), wide(1_000_000)];
    const reads = [];
    for (const build of builds) reads.push(await readsOf(build));
    const bytes = new Uint8Array(10_000_000);
    return { reads, messages: await Promise.all([bytes, { bytes }, [1n], { a: [1, "b"] }].map(messageOf)) };
  });
  assert.ok(Math.max(...seen.reads) < 100, `${seen.reads}`);
  assert.deepEqual(seen.messages, [
    "[object Uint8Array].",
    '{"bytes":"[object Uint8Array]"}.',
    '["1n"].',
    '{"a":[1,"b"]}.',
  ]);
});
