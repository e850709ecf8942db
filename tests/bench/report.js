// The benchmark's samples as the tables and the chart of docs/performance.md.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/tools/system.js";
import { chart } from "./chart.js";

const browsers = { chromium: "Chromium", firefox: "Firefox", webkit: "WebKit" };

const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
const figure = (number) => number.toLocaleString("en", { maximumSignificantDigits: number >= 1 ? 3 : 2 });

export function summary(samples, unit = "") {
  const spread =
    samples.length > 1 ? ` (${figure(Math.min(...samples))}–${figure(Math.max(...samples))})` : "";
  return `${figure(median(samples))}${unit}${spread}`;
}

const plain = (label) => (samples) => samples[label];
const paired = (combine) => (label, other) => (samples) =>
  samples[other] && samples[label]?.map((value, round) => combine(value, samples[other][round]));
const ratio = paired((ours, theirs) => ours / theirs);
/** For a floor that counts commits, each of which stands for 64 sales. */
const ratioOf64 = paired((commits, theirs) => (64 * commits) / theirs);
const atLeast = (least, text) => ({ text: `${least}× ${text}`, unit: "×", holds: (value) => value >= least });
const atMost = (most, unit, text = "") => ({
  text: `${most}${unit}${text} at most`,
  unit,
  holds: (value) => value <= most,
});
const afterMany = (call, size) => ratio(`${call} after ${size} fresh`, `${call} after ${size}`);
const coldRatio = (label) => ratio(label, `${label} dexie`);
const noTarget = (unit) => ({ text: "none", unit, holds: () => true });
const floor = noTarget("×");
const fairShare = { text: "no tab starved", unit: "%", holds: (value) => value >= 12.5 };
const share = (call) => (samples) => samples[`${call} 4 tabs least share`]?.map((part) => part * 100);

const targets = [
  ["A sale, 1 caller", atLeast(1.25, "Dexie"), ratio("sale 1", "sale 1 dexie")],
  ["Its 5 requests with no library", floor, ratio("sale 1 floor", "sale 1 dexie")],
  ["A sale after a rest, among 10 counters", atLeast(1.25, "Dexie"), ratio("rested", "rested dexie")],
  ["A sale, 64 callers", atLeast(10, "Dexie"), ratio("sale 64", "sale 64 dexie")],
  ["Their 194 requests with no library", floor, ratioOf64("sale 64 floor", "sale 64 dexie")],
  ["A sale, 1 caller, beside SQLite", atLeast(0.75, "SQLite"), ratio("sale 1", "sale 1 sqlite")],
  ["64 callers, beside SQLite as apps call it", atLeast(3, "SQLite"), ratio("sale 64", "sale 64 sqlite")],
  ["64 callers, beside SQLite grouped by hand", floor, ratio("sale 64", "sale 64 sqlite grouped")],
  ["A sale until its job is done", atLeast(1.25, "Dexie"), ratio("sale done", "sale done dexie")],
  ["A sale in a SHA-256 chain, 1 caller", atLeast(1.25, "Dexie"), ratio("chained 1", "chained 1 dexie")],
  ["The same, 64 callers", atLeast(6, "Dexie"), ratio("chained 64", "chained 64 dexie")],
  ["The default `link`, 1 caller", atLeast(1, "the app's own"), ratio("chained 1 default", "chained 1")],
  ["The default `link`, 64 callers", atLeast(1, "the app's own"), ratio("chained 64 default", "chained 64")],
  ["Disk used by 100,000 sales", noTarget(" MB"), plain("disk MB")],
  ["Drain in batches of 100", atLeast(25, "Dexie"), ratio("batches", "batches dexie")],
  ["A job with three steps", atLeast(1, "Dexie"), ratio("steps", "steps dexie")],
  ["A bare `issue`, 1 caller", atLeast(1.4, "Dexie"), ratio("issue 1", "issue 1 dexie")],
  ["Its 3 requests with no library", floor, ratio("issue 1 floor", "issue 1 dexie")],
  ["`issue`, 64 callers", atLeast(10, "Dexie"), ratio("issue 64", "issue 64 dexie")],
  ["`issue` with `ref`, 64 callers", atLeast(4, "Dexie"), ratio("issue 64 ref", "issue 64 dexie")],
  ["`next`, 1 caller", atLeast(0.8, "raw"), ratio("next 1", "next 1 raw")],
  ["`next`, 64 callers", atLeast(25, "raw"), ratio("next 64", "next 1 raw")],
  ["`next` with `cache: 1000`", atLeast(100, "raw"), ratio("next cached", "next 1 raw")],
  ["Drain, concurrency 1", atLeast(1.2, "Dexie"), ratio("drain 1", "drain 1 dexie")],
  ["Drain, concurrency 16", atLeast(8, "Dexie"), ratio("drain 16", "drain 16 dexie")],
  ["The same with groups and results", atLeast(3, "Dexie"), ratio("drain 16 groups", "drain 16 dexie")],
  ["`issue` in 4 tabs", atLeast(1, "Dexie"), ratio("issue 4 tabs", "issue 4 tabs dexie")],
  ["The slowest tab's share of that", fairShare, share("issue")],
  ["Drain in 4 tabs", atLeast(1, "Dexie"), ratio("drain 4 tabs", "drain 4 tabs dexie")],
  ["The slowest tab's share of that", fairShare, share("drain")],
  [
    "`add` to a handler in another tab",
    atMost(5, "×", " a raw commit"),
    ratio("wake-up ms", "raw commit ms"),
  ],
  ["A holder closes, to its job running", atMost(100, " ms"), plain("close job ms")],
  ["The same, beside a bare lock", atMost(3, "×"), ratio("close job ms", "close lock ms")],
  ["A holder crashes, to its job running", atMost(100, " ms"), plain("crash job ms")],
  ["The same, beside a bare lock", atMost(3, "×"), ratio("crash job ms", "crash lock ms")],
  ["Cost of `issue` after 100,000 documents", atMost(1.5, "×", " fresh"), afterMany("issue", 100_000)],
  ["After 1,000,000", atMost(1.5, "×", " fresh"), afterMany("issue", 1_000_000)],
  ["Cost of a claim after 100,000 jobs", atMost(1.5, "×", " fresh"), afterMany("claim", 100_000)],
  ["After 1,000,000", atMost(1.5, "×", " fresh"), afterMany("claim", 1_000_000)],
  ["Longest pause, 64 callers", noTarget(" ms"), plain("longest callers ms")],
  ["Longest pause, `addMany` of 100,000", noTarget(" ms"), plain("longest addMany ms")],
  ["Longest pause, `audit` of 100,000", noTarget(" ms"), plain("longest audit ms")],
  ["Longest pause, `iterate` over 250,000", noTarget(" ms"), plain("longest iterate ms")],
  ["Longest pause, `verify` of them", noTarget(" ms"), plain("longest verify ms")],
  ["Wasm memory after that `iterate`", noTarget(" MB"), plain("iterate wasm MB")],
  ["After that `verify`", noTarget(" MB"), plain("verify wasm MB")],
  [
    "A day's closing among 250,000, over 2,500",
    atMost(1.5, "×"),
    ratio("closing among many ms", "closing among few ms"),
  ],
  ["A closing of 100,000 sales", noTarget(" ms"), plain("long closing ms")],
  ["Its longest pause", noTarget(" ms"), plain("longest closing ms")],
  ["Wasm memory after it", noTarget(" MB"), plain("closing wasm MB")],
  [
    "Sales in another tab during it, over the usual",
    floor,
    ratio("sales in closing", "sales before closing"),
  ],
  ["Longest pause, a chain of 10,000 jobs", noTarget(" ms"), plain("longest chain ms")],
  ["Longest pause, a parent of 10,000 jobs", noTarget(" ms"), plain("longest fan ms")],
  ["`backUp` of 100,000 documents", atLeast(1, "dexie-export-import"), ratio("export dexie ms", "backUp ms")],
  ["`restore` of them", atLeast(1, "dexie-export-import"), ratio("import dexie ms", "restore ms")],
  [
    "Sales in another tab during a backup",
    atLeast(0.5, "the usual"),
    ratio("sales in backup", "sales alone"),
  ],
  ["Longest pause, `backUp` of 1,000,000", noTarget(" ms"), plain("longest backUp ms")],
  ["Longest pause, `restore` of them", noTarget(" ms"), plain("longest restore ms")],
  [
    "Peak memory of `backUp`, 1,000,000 over 100,000",
    atMost(1.5, "×"),
    ratio("backUp large MB", "backUp small MB"),
  ],
  ["The same of `restore`", atMost(1.5, "×"), ratio("restore large MB", "restore small MB")],
  ["Cold import to the first sale: a new store", atMost(2, "×", " Dexie"), coldRatio("first 1x number")],
  ["The same, with a store that exists", atMost(2, "×", " Dexie"), coldRatio("later 1x number")],
  ["The queue entry's first job: a new store", atMost(2, "×", " Dexie"), coldRatio("first 1x job")],
  ["The same, with a store that exists", atMost(2, "×", " Dexie"), coldRatio("later 1x job")],
  [
    "With the CPU slowed 4×, a new store: the first sale",
    atMost(2, "×", " Dexie"),
    coldRatio("first 4x number"),
  ],
  ["The same, the first job", atMost(2, "×", " Dexie"), coldRatio("first 4x job")],
];

const rates = [
  ["A sale, 1 caller", "sale 1"],
  ["Dexie, 1 caller", "sale 1 dexie"],
  ["SQLite, 1 caller", "sale 1 sqlite"],
  ["A sale, 64 callers", "sale 64"],
  ["Dexie, 64 callers", "sale 64 dexie"],
  ["SQLite, 64 callers", "sale 64 sqlite"],
  ["SQLite, 64 callers grouped by hand", "sale 64 sqlite grouped"],
  ["`next`, 1 caller", "next 1"],
  ["Raw get, put and commit", "next 1 raw"],
  ["`next`, 64 callers", "next 64"],
  ["`next` with `cache: 1000`", "next cached"],
  ["`issue`, 1 caller", "issue 1"],
  ["Dexie, 1 caller", "issue 1 dexie"],
  ["`issue`, 64 callers", "issue 64"],
  ["Dexie, 64 callers", "issue 64 dexie"],
  ["Drain, concurrency 1", "drain 1"],
  ["Dexie, concurrency 1", "drain 1 dexie"],
  ["Workbox, concurrency 1", "drain 1 workbox"],
  ["Drain, concurrency 16", "drain 16"],
  ["Dexie, concurrency 16", "drain 16 dexie"],
];

const footprints = {
  wasm: "Wasm memory",
  heap: "JS heap",
  stored: "Stored records",
  disk: "Disk, as the browser reports it",
};

function markdown(results, head, rows) {
  const names = Object.keys(browsers).filter((name) => results[name]);
  const line = (cells) => `| ${cells.join(" | ")} |`;
  const header = [...head, ...names.map((name) => browsers[name])];
  const measured = rows.filter(({ cell }) => names.some((name) => cell(results[name].samples)));
  const body = measured.map(({ cells, cell }) =>
    line([...cells, ...names.map((name) => cell(results[name].samples) ?? "–")]),
  );
  return body.length > 0 && [line(header), `${"|---".repeat(header.length)}|`, ...body].join("\n");
}

export function table(results) {
  const targetRow = ([work, target, pick]) => ({
    cells: [work, target.text],
    cell(samples) {
      const values = pick(samples);
      return values && `${summary(values, target.unit)}${target.holds(median(values)) ? "" : " **missed**"}`;
    },
  });
  const rateRow = ([work, label]) => ({
    cells: [work],
    cell: (samples) => samples[label] && summary(samples[label]),
  });
  const footprintRow = ([what, title]) => ({
    cells: [title],
    cell(samples) {
      const ends = [100_000, 1_000_000].map((size) => samples[`${what} MB after ${size}`]);
      return ends[1] && ends.map((end) => summary(end)).join(" → ");
    },
  });
  return [
    markdown(results, ["Work", "Target"], targets.map(targetRow)),
    markdown(results, ["Calls or jobs a second"], rates.map(rateRow)),
    markdown(
      results,
      ["MB after 100,000 → 1,000,000 drained jobs"],
      Object.entries(footprints).map(footprintRow),
    ),
    `Browsers: ${Object.values(results)
      .map(({ version }) => version)
      .join(", ")}.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function writeDocs(results) {
  const path = join(root, "docs/performance.md");
  const figures = /(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)/s;
  writeFileSync(
    path,
    readFileSync(path, "utf8").replace(figures, () => `\n${table(results)}\n\n`),
  );

  const works = {
    "sale 1": "a sale, 1 caller",
    "sale 64": "a sale, 64 callers",
    "drain 1": "drain, concurrency 1",
    "drain 16": "drain, concurrency 16",
  };
  const panels = Object.entries(browsers).map(([name, title]) => ({
    title,
    pairs: Object.entries(works).map(([label, work]) => ({
      work,
      ours: median(results[name].samples[label]),
      theirs: median(results[name].samples[`${label} dexie`]),
    })),
  }));
  writeFileSync(join(root, "docs/images/performance.svg"), chart(panels, figure));
}
