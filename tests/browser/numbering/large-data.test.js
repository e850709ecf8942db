import assert from "node:assert/strict";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

browserTest(
  "audit and prune read only a few large documents at once, whatever holds the bytes",
  async ({ newTab, store }) => {
    const tab = await openIn(await newTab(), store);
    const results = await tab.run(async () => {
      const length = 3_000_000;
      const cyclic = { text: "x".repeat(length) };
      cyclic.self = cyclic;
      const shapes = {
        cyclic,
        view: { pages: [{ scan: new Uint8Array(new ArrayBuffer(length), 0, 1) }] },
        collections: new Map([["scans", new Set([new ArrayBuffer(length)])]]),
        small: { total: 100 },
      };
      let longest;
      const { getAll } = IDBObjectStore.prototype;
      IDBObjectStore.prototype.getAll = function (range, count) {
        const request = getAll.call(this, range, count);
        if (range.lower[0] === "nd")
          request.addEventListener("success", () => {
            longest = Math.max(longest, request.result.length);
          });
        return request;
      };
      const results = {};
      for (const [name, data] of Object.entries(shapes)) {
        const series = db.series(name);
        await Promise.all([1, 2, 3, 4].map(() => series.issue({}, { data, date: "2025-01-01" })));
        longest = 0;
        const [{ issued }] = await series.audit();
        const { pruned } = await series.prune({ before: "2026-01-01" });
        results[name] = [issued, pruned, longest];
      }
      return results;
    });
    assert.deepEqual(results, {
      cyclic: [4, 4, 2],
      view: [4, 4, 2],
      collections: [4, 4, 2],
      small: [4, 4, 3],
    });
  },
);
