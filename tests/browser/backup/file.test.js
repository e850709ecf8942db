// A backup file is untrusted input.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { browserTest } from "../../support/index.js";
import { scaled } from "../../support/scale.js";
import { openForBackup, serveFile } from "./support.js";

const oneBrowser = { browsers: ["chromium"] };

/** Leaves the fixture as `bytes` and `contents`, and `attempt`, which restores a file and takes that back. */
async function withFixture({ newTab, store, server }) {
  serveFile(server, "/file", readFileSync(new URL("../../fixtures/backup-1.counterfoil", import.meta.url)));
  const tab = await openForBackup(await newTab(), store);
  await tab.run(async () => {
    Object.assign(globalThis, await import("/tests/browser/backup/file-page.js"));
    globalThis.bytes = await bytesOf(await (await fetch("/file")).blob());
    globalThis.contents = contentsOf(bytes);
    globalThis.attempt = (file) => {
      let reports = 0;
      const onProgress = (done, total) => {
        if (reports++ > 0 && done === total) throw "accepted";
      };
      return faults.outcome(backup.restore(db, file, { onProgress }));
    };
  });
  return tab;
}

browserTest(
  "a file that is cut anywhere, or has any byte changed, is CORRUPT",
  oneBrowser,
  async (context) => {
    const tab = await withFixture(context);
    const outcomes = await tab.run(
      async (stride) => {
        const small = await bytesOf(await fileOf(db));
        const files = Array.from(small, (byte, at) => [
          small.subarray(0, at),
          small.with(at, byte ^ (1 << (at % 8))),
        ]);
        const blockEnds = contents.slice(1).map((_, index) => forge(contents.slice(0, index + 1)));
        const outcomes = new Set();
        for (const file of [...files.filter((_, at) => at % stride === 0).flat(), ...blockEnds]) {
          outcomes.add(await attempt(new Blob([file])));
        }
        return [[...outcomes], await attempt(streamOf(small, 1))];
      },
      scaled({ short: 3, full: 1 }),
    );
    assert.deepEqual(outcomes, [["CORRUPT"], "accepted"]);
  },
);

const inputs = scaled({ short: 120, full: 10_000 });

browserTest(
  `${inputs} fuzzed files with right checksums are restored or refused, and harm nothing`,
  { timeout: 3_600_000, ...scaled({ short: oneBrowser, full: {} }) },
  async (context) => {
    const tab = await withFixture(context);
    const outcomes = new Set();
    for (let seed = 1; seed <= inputs; seed += 40) {
      const batch = await tab.run(async (seed) => {
        let state = seed * 7_919;
        const random = (count) => {
          state = (state * 48_271) % 2_147_483_647;
          return state % count;
        };
        const batch = [];
        while (batch.length < 40) batch.push(await attempt(forge(mutate(contents, random))));
        return batch;
      }, seed);
      for (const outcome of batch) outcomes.add(outcome);
    }
    outcomes.delete("NEWER_FORMAT");
    assert.deepEqual([...outcomes].sort(), ["CORRUPT", "accepted"]);
    const after = await tab.run(async () => [await storedKinds(store), Object.keys(Object.prototype)]);
    assert.deepEqual(after, [[], []]);
  },
);

browserTest(
  "a newer file is NEWER_FORMAT, and one past a limit is refused unread",
  oneBrowser,
  async (context) => {
    const tab = await withFixture(context);
    const outcomes = await tab.run(async () => {
      const [head, tail] = [contents[0], contents.at(-1)];
      const withPage = (...page) => attempt(forge([...contents.slice(0, -1), part(...page), tail]));
      const lines = (count) => Array.from({ length: count }, (_, index) => [["y", index], 0]);
      const withValue = (json, labels = "[]") => withPage(`[[["y"],0,${json},${labels}]]`);
      /** Only a refusal can end this, since the stream never does. */
      const endless = async (file) => {
        const start = await bytesOf(file);
        return attempt(streamOf(start, 999, { stopAt: start.length, stopped: () => new Promise(() => {}) }));
      };
      const long = JSON.stringify("x".repeat(1_000));
      const nested = Array.from({ length: 100_000 }, (_, index) => [index + 1]);
      return {
        newer: [
          await attempt(forge([part({ version: 2 })])),
          await attempt(forge([head, part([[["h"], 1]], [4]), tail])),
        ],
        atLimit: [await withPage(lines(256)), await withValue(`[[1],${long}]`)],
        refused: [
          await withPage(lines(257)),
          await endless(new Blob([SIGNATURE, uint(2 ** 20 + 1)])),
          await endless(forge([head, uint(2 ** 28 + 1)])),
          await endless(forge([head, part([[["y"], 2 ** 25 + 1]])])),
          await withValue(`[[1,1,1],${long}]`),
          await withValue(`[[1,1,1],["BigInt","${"9".repeat(1_000)}"]]`),
          await withValue(JSON.stringify([...nested, 0])),
          await withValue("-1", '[["buffer",9007199254740991]]'),
        ],
      };
    });
    assert.deepEqual(outcomes, {
      newer: Array(2).fill("NEWER_FORMAT"),
      atLimit: Array(2).fill("accepted"),
      refused: Array(8).fill("CORRUPT"),
    });
  },
);

browserTest("a restore gives up on a stream that stalls", oneBrowser, async (context) => {
  const tab = await withFixture(context);
  const outcomes = await tab.run(() => {
    const [timers, realSetTimeout] = [[], setTimeout];
    globalThis.setTimeout = (callback, delayMs) => {
      timers.push({ callback, delayMs });
      return realSetTimeout(callback, delayMs);
    };
    const stopped = () => new Promise(() => timers.findLast(({ delayMs }) => delayMs === 60_000).callback());
    const stalling = streamOf(bytes, 999, { stopAt: bytes.length, stopped });
    return attempt(stalling).then(async (outcome) => [outcome, await storedKinds(store)]);
  });
  assert.deepEqual(outcomes, ["TIMEOUT", []]);
});
