// Every public call on a small store and on a large one, with the worst first.
//
// A call is bad if it costs more on the large store though its job is the same, if it holds the main thread for
// long, or if it is far slower than the others of its family.
// `--only` picks among labels such as "customers, slim: queue.add".

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/tools/system.js";
import { withOffice } from "./office.js";
import { median } from "./page/measure.js";

/** A store usually holds a few thousand documents and jobs. */
const SIZES = [200, Number(process.env.SURVEY_SIZE ?? 20_000)];
const STOCKED_AT_ONCE = 1_000;
const ONLOOKERS = 5;
const LISTED = 30;
const LONG_TASK_MS = 50;

const isBrief = ({ family }) => family === "read" || family === "write";

/** The other ways in which each shape is surveyed, before the default entry's calls use it up. */
const variants = {
  till: [
    { name: "slim", entry: "counterfoil/slim", takes: isBrief },
    { name: `${ONLOOKERS + 1} tabs`, hasOnlookers: true, takes: ({ family }) => family === "write" },
  ],
  customers: [{ name: "queue", entry: "counterfoil/queue", takes: ({ area }) => area === "queue" }],
  photos: [],
  connected: [],
};

async function surveyTab(newTab, shape) {
  const tab = await newTab();
  await tab.run(async () => {
    globalThis.survey = await import("/tests/bench/page/survey/index.js");
  });
  return { tab, sizes: await tab.run((...given) => survey.chooseShops(...given), shape, SIZES) };
}

async function stock(tab, sizes) {
  for (const [index, size] of sizes.entries()) {
    for (let first = 0; first < size; first += STOCKED_AT_ONCE) {
      await tab.run((...given) => survey.stock(...given), index, first, STOCKED_AT_ONCE);
    }
  }
}

async function openOnlookers(newTab, shape) {
  const tabs = [];
  while (tabs.length < ONLOOKERS) {
    const { tab } = await surveyTab(newTab, shape);
    await tab.run(() => survey.lookOn());
    tabs.push(tab);
  }
  return tabs;
}

async function surveyShape({ newTab, only }, shape) {
  const { tab, sizes } = await surveyTab(newTab, shape);
  const calls = await tab.run(() => survey.listCalls());
  const rows = [];
  const plans = [...variants[shape], { name: "default", takes: () => true }].flatMap((variant) => {
    const labelled = calls.map((call) => ({ ...call, label: `${shape}, ${variant.name}: ${call.name}` }));
    const chosen = labelled.filter((call) => variant.takes(call) && only.test(call.label));
    return chosen.length > 0 ? [{ ...variant, chosen }] : [];
  });
  if (plans.length > 0) await stock(tab, sizes);
  for (const { name, entry = "counterfoil", hasOnlookers, chosen } of plans) {
    await tab.run((entry) => survey.openThrough(entry), entry);
    const onlookers = hasOnlookers ? await openOnlookers(newTab, shape) : [];
    for (const { label, ...call } of chosen) {
      try {
        const [small, large] = await tab.run((name) => survey.measure(name), call.name);
        rows.push({ label, neighbours: `${shape} ${name} ${call.family}`, small, large });
      } catch (error) {
        console.error(`  ${label} failed: ${error.message}`);
        process.exitCode = 1;
      }
    }
    for (const onlooker of onlookers) await onlooker.close();
  }
  await tab.close();
  return rows;
}

/** Gives the row's worst factor, and its cause. The allowances keep one more request from counting as much. */
function judge({ small, large, neighbours }, rows) {
  const growth = (cost, allowance) => (large[cost] + allowance) / (small[cost] + allowance);
  const usualMs = median(rows.filter((row) => row.neighbours === neighbours).map((row) => row.large.ms));
  const factors = {
    "time grows": growth("ms", 1),
    "requests grow": growth("requests", 3),
    "records grow": growth("records", 30),
    "pauses the page": large.pauseMs / LONG_TASK_MS,
    "slower than its family": large.ms / usualMs,
  };
  const [why, factor] = Object.entries(factors).sort(([, a], [, b]) => b - a)[0];
  return { why, factor };
}

export async function survey(bench) {
  const rows = [];
  await withOffice(async ({ routes }) => {
    const newTab = await bench.newOrigin(routes);
    for (const shape of Object.keys(variants)) rows.push(...(await surveyShape({ ...bench, newTab }, shape)));
  });
  const worstFirst = rows.map((row) => ({ ...row, ...judge(row, rows) })).sort((a, b) => b.factor - a.factor);
  const lines = worstFirst.map(({ label, why, factor, small, large }) => {
    const both = (cost, digits) => `${small[cost].toFixed(digits)} → ${large[cost].toFixed(digits)}`;
    const costs = `${both("ms", 1)} ms, ${both("requests", 0)} requests, ${both("records", 0)} records`;
    return `${factor.toFixed(1).padStart(7)}× ${why.padEnd(22)} ${label}: ${costs}`;
  });
  console.log(lines.slice(0, LISTED).join("\n"));
  const path = join(root, `target/survey-${bench.browser.name}.txt`);
  writeFileSync(path, `${lines.join("\n")}\n`);
  console.log(`All ${lines.length} rows are in ${path}`);
}
