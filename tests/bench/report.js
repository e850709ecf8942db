// The benchmark's samples as tables, and as the figures of docs/performance.md, its chart and the README.

import { readFileSync, writeFileSync } from "node:fs";
import { cpus, totalmem } from "node:os";
import { join } from "node:path";
import { measureEntries } from "../../scripts/test/size.js";
import { root, SetupError } from "../../scripts/tools/system.js";
import { chart } from "./chart.js";
import { median } from "./page/measure.js";
import { furtherRows, pageRows } from "./rows.js";

const TITLES = { chromium: "Chromium", firefox: "Firefox", webkit: "WebKit" };
/** Head office should store at least this share of what a plain INSERT does. */
const LEAST_SERVER_PERCENT = 50;
const CHARTED = {
  "sale 1": "A sale, one caller",
  "sale 64": "A sale, 64 callers",
  "drain 1": "Jobs, one handler",
  "drain 16": "Jobs, 16 handlers",
};

const rounded = (number, digits) => number.toLocaleString("en", { maximumSignificantDigits: digits });
const figure = (number) => rounded(number, number >= 1 ? 3 : 2);
const browsersIn = (results) => Object.keys(TITLES).filter((name) => results[name]);
const line = (cells) => `| ${cells.join(" | ")} |`;
const markdown = (head, rows) => [line(head), `${"|---".repeat(head.length)}|`, ...rows.map(line)].join("\n");

export function summary(samples, unit = "") {
  const [least, most] = [Math.min(...samples), Math.max(...samples)];
  return `${figure(median(samples))}${unit}${least < most ? ` (${figure(least)}–${figure(most)})` : ""}`;
}

/** A ratio is taken within each round, so that both sides met the same load. */
const ratiosOf = (samples, ours, theirs) =>
  samples[theirs]?.map((value, round) => samples[ours][round] / value);

function cell({ ours, theirs, unit, target }, samples) {
  if (!samples[ours] || (theirs && samples[theirs]?.length !== samples[ours].length)) return undefined;
  const [value, ratios] = [median(samples[ours]), ratiosOf(samples, ours, theirs)];
  const text = ratios ? `${figure(value)}${unit}, ${summary(ratios, "×")}` : summary(samples[ours], unit);
  return !target || target.holds({ value, ratio: ratios && median(ratios) }) ? text : `${text} **missed**`;
}

function table(results, rows) {
  const names = browsersIn(results);
  const lines = rows.flatMap((row) => {
    const cells = names.map((name) => cell(row, results[name].samples));
    const head = [row.work, row.peer ?? "", row.target?.text ?? ""];
    return cells.some(Boolean) ? [[...head, ...cells.map((text) => text ?? "–")]] : [];
  });
  return markdown(["Work", "Beside", "Target", ...names.map((name) => TITLES[name])], lines);
}

export const everyRow = (results) => table(results, [...pageRows, ...furtherRows]);

/** The lowest and highest of a figure over the browsers, such as "500 to 890". */
function across(results, pick) {
  const values = browsersIn(results).map((name) => median(pick(results[name].samples)));
  return [...new Set([Math.min(...values), Math.max(...values)].map((value) => rounded(value, 2)))].join(
    " to ",
  );
}

/** Replaces what lies between a page's comments `<!-- name -->` and `<!-- end of name -->`. */
function fill(page, sections) {
  const path = join(root, page);
  let text = readFileSync(path, "utf8");
  for (const [name, content] of Object.entries(sections)) {
    const section = new RegExp(`(?<=<!-- ${name} -->\n).*(?=<!-- end of ${name} -->)`, "s");
    if (!section.test(text)) throw new SetupError(`${page} has no section <!-- ${name} -->.`);
    text = text.replace(section, () => `\n${content}\n\n`);
  }
  writeFileSync(path, text);
}

function writeChart(results) {
  const panels = browsersIn(results).map((name) => ({
    title: TITLES[name],
    pairs: Object.entries(CHARTED).map(([label, work]) => ({
      work,
      ours: median(results[name].samples[label]),
      theirs: median(results[name].samples[`${label} dexie`]),
    })),
  }));
  writeFileSync(join(root, "docs/images/performance.svg"), chart(panels, figure));
}

export async function writeDocs(results) {
  const names = browsersIn(results);
  const unmeasured = pageRows.find((row) => !names.some((name) => cell(row, results[name].samples)));
  if (unmeasured)
    throw new SetupError(`Nothing was written, since this row has no figure: ${unmeasured.work}.`);

  if (!results.server) throw new SetupError('Nothing was written, since the part "server" has not run.');

  const markMiss = (share, percent) => (percent < LEAST_SERVER_PERCENT ? `${share} **missed**` : share);
  const of = (label) => across(results, (samples) => samples[label]);
  const times = (ours, theirs) => across(results, (samples) => ratiosOf(samples, ours, theirs));
  const kilobytes = (bytes) => `${Math.round(bytes / 1000)} KB`;
  const [full, queue] = await measureEntries();
  const sizeRow = (title, { sizeBytes, targetBytes }) => [
    title,
    `${kilobytes(targetBytes)} or less`,
    `${kilobytes(sizeBytes)}${sizeBytes > targetBytes ? " **missed**" : ""}`,
  ];
  const machine = `${cpus().length} cores of an ${cpus()[0].model} and ${Math.round(totalmem() / 2 ** 30)} GiB`;

  fill("docs/performance.md", {
    figures: table(results, pageRows),
    requests: `A connected sale makes ${of("connected sale requests")} IndexedDB requests, and one with \`enqueue\` makes ${of("enqueued sale requests")}. Until a lone sale is delivered, they make ${of("connected delivery requests")} and ${of("enqueued delivery requests")}.`,
    server: results.server.replace(/(\d+)%(?= \|)/g, markMiss),
    sizes: markdown(
      ["Entry", "Target", "Minified and gzipped"],
      [sizeRow("`counterfoil`", full), sizeRow("`counterfoil/queue`", queue)],
    ),
    machine: `The machine has ${machine}. The browsers are ${names.map((name) => results[name].version).join(" and ")}.`,
  });
  fill("README.md", {
    figures: `One caller makes ${of("sale 1")} sales a second, which is ${times("sale 1", "sale 1 dexie")} times the rate of careful Dexie code. Concurrent calls share a commit, so 64 callers make ${of("sale 64")}. A backlog reaches head office at ${of("connected backlog")} sales a second. The default entry is ${kilobytes(full.sizeBytes)} gzipped, and \`counterfoil/queue\` ${kilobytes(queue.sizeBytes)}.`,
  });
  writeChart(results);
}
