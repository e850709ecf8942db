// npm run bench [-- [part...] [--rounds N] [--only REGEX] [--write]]
//
// With no part it measures the rows of docs/performance.md. The part "report" measures nothing, and shows the
// results so far. --write puts them into that page, its chart and the README. BROWSERS picks other browsers.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { buildPackage } from "../../scripts/build/index.js";
import { ensureBrowsers, selectedBrowsers } from "../../scripts/tools/browsers.js";
import { ensurePackages } from "../../scripts/tools/packages.js";
import { main, progress, root, SetupError } from "../../scripts/tools/system.js";

const here = join(root, "tests/bench");
/** Outlives a run, so that the parts can be measured one at a time. */
const resultsPath = join(root, "target/bench.json");
/** Cross-origin isolation gives `performance.now()` its full resolution. */
const isolated = {
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Embedder-Policy": "require-corp",
};
/** Each function that one of these exports is a part. */
const MODULES = ["throughput", "latency", "disk", "head-office", "backup", "survey"];
const PAGE_PARTS = ["calls", "crash", "coldStart", "disk", "headOffice", "server"];

// In UTC, Counterfoil would skip the time-zone lookups that most of its users pay for.
process.env.TZ = "Europe/Berlin";
process.env.BROWSERS ||= "chromium,firefox";

/** An entry as an app's bundler would ship it. */
async function bundle(entry) {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [join(root, "pkg/dist", entry)],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  return outputFiles[0].text;
}

async function measurePart(part, browserName, files, options) {
  const { Browser } = await import("../support/browser.js");
  const { startServer } = await import("../support/server.js");
  const [browser, servers, samples] = [new Browser(browserName), [], {}];
  /** Starts an origin, with these routes beside the page's files. Gives the way to open a tab there. */
  async function newOrigin(routes) {
    const server = await startServer();
    servers.push(server);
    for (const [path, answer] of Object.entries({ ...files, ...routes }))
      server.route(path, answer, isolated);
    // A worker of an isolated page must be isolated too.
    server.mount("/tests/bench/", here, isolated);
    return () => browser.newTab(`${server.origin}/bench/`);
  }
  try {
    await part({
      ...options,
      browser,
      newTab: await newOrigin(),
      newOrigin,
      record: (label, value) => {
        samples[label] = [...(samples[label] ?? []), value];
      },
    });
    return { version: await browser.version(), samples };
  } finally {
    await browser.close();
    await Promise.all(servers.map((server) => server.close()));
  }
}

/** The part "server" needs no browser, and gives its report as Markdown. */
function measureServer() {
  progress("server");
  const script = join(here, "head-office-server.js");
  return execFileSync(process.execPath, [script], {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  }).trim();
}

function readResults() {
  try {
    return JSON.parse(readFileSync(resultsPath, "utf8"));
  } catch {
    return {};
  }
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      rounds: { type: "string", default: "5" },
      only: { type: "string", default: "" },
      write: { type: "boolean" },
    },
  });
  await buildPackage();
  const parts = Object.assign({}, ...(await Promise.all(MODULES.map((name) => import(`./${name}.js`)))));
  const chosen = positionals.length > 0 ? positionals.filter((name) => name !== "report") : PAGE_PARTS;
  const unknown = chosen.find((name) => !(name in parts) && name !== "server");
  if (unknown)
    throw new SetupError(
      `No part is named ${unknown}. The parts: ${Object.keys(parts).join(", ")}, server, report.`,
    );

  await ensureBrowsers();
  ensurePackages(join(here, "peers"));
  mkdirSync(join(root, "target"), { recursive: true });
  const files = {
    "/bench/": readFileSync(join(here, "page/index.html"), "utf8"),
    "/bench/counterfoil.js": await bundle("index.js"),
    "/bench/queue.js": await bundle("queue.js"),
  };
  const { everyRow, summary, writeDocs } = await import("./report.js");
  const options = { rounds: Number(values.rounds), only: new RegExp(values.only) };
  // A run of the whole page starts afresh, so that no figure of older code is left in it.
  const results = positionals.length > 0 ? readResults() : {};
  for (const browser of selectedBrowsers()) {
    for (const name of chosen.filter((name) => name in parts)) {
      progress(`${name} in ${browser}`);
      const { version, samples } = await measurePart(parts[name], browser, files, options);
      for (const [label, measured] of Object.entries(samples))
        console.log(`  ${label}: ${summary(measured)}`);
      results[browser] = { version, samples: { ...results[browser]?.samples, ...samples } };
      writeFileSync(resultsPath, JSON.stringify(results));
    }
  }
  if (chosen.includes("server")) {
    results.server = measureServer();
    console.log(results.server);
    writeFileSync(resultsPath, JSON.stringify(results));
  }
  if (positionals.length === 0 || positionals.includes("report")) console.log(everyRow(results));
  if (values.write) await writeDocs(results);
});
