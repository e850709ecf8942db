// npm run bench [-- [part...] [--rounds N] [--only REGEX] [--write]]
//
// BROWSERS narrows the browsers. --write puts the figures into docs/performance.md and its chart.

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

// In UTC, Counterfoil would skip the time-zone lookups that most of its users pay for.
process.env.TZ = "Europe/Berlin";

async function bundle(module, resolveDir) {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    stdin: { contents: `export * from "${module}";`, resolveDir },
    define: { "process.env.NODE_ENV": '"production"' },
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
  /** Gives the way to open a tab there. */
  async function newOrigin() {
    const server = await startServer();
    servers.push(server);
    for (const [path, text] of Object.entries(files)) server.route(path, text, isolated);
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
      save(name, text) {
        const path = join(root, `target/bench-${name}-${browserName}.txt`);
        writeFileSync(path, `${text}\n`);
        return path;
      },
      record: (label, value) => {
        if (part.name === "backup") console.log(`  ${label}: ${value.toFixed(1)}`);
        samples[label] = [...(samples[label] ?? []), value];
      },
    });
    return { version: await browser.version(), samples };
  } finally {
    await browser.close();
    await Promise.all(servers.map((server) => server.close()));
  }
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
      rounds: { type: "string", default: "9" },
      only: { type: "string", default: "" },
      write: { type: "boolean" },
    },
  });
  const parts = {
    ...(await import("./throughput.js")),
    ...(await import("./latency.js")),
    ...(await import("./scale.js")),
    ...(await import("./ledger.js")),
    ...(await import("./families.js")),
    ...(await import("./backup.js")),
    ...(await import("./closings.js")),
    ...(await import("./survey.js")),
  };
  const unknown = positionals.find((name) => !(name in parts) && name !== "report");
  if (unknown)
    throw new SetupError(`No part is named ${unknown}. The parts: ${Object.keys(parts).join(", ")}, report.`);

  await buildPackage();
  await ensureBrowsers();
  ensurePackages(join(here, "peers"));
  const files = {
    "/bench/": readFileSync(join(here, "page/index.html"), "utf8"),
    "/bench/accept.json": "{}",
    "/bench/counterfoil.js": await bundle("./pkg/dist/index.js", root),
    "/bench/queue.js": await bundle("./pkg/dist/queue.js", root),
    "/bench/backup.js": await bundle("./pkg/dist/backup.js", root),
    "/bench/workbox.js": await bundle("workbox-background-sync", join(here, "peers")),
  };
  const { summary, table, writeDocs } = await import("./report.js");
  const options = { rounds: Number(values.rounds), only: new RegExp(values.only) };
  const results = readResults();
  for (const browser of selectedBrowsers()) {
    for (const [name, part] of Object.entries(parts)) {
      if (positionals.length > 0 && !positionals.includes(name)) continue;
      progress(`${name} in ${browser}`);
      const { version, samples } = await measurePart(part, browser, files, options);
      for (const [label, measured] of Object.entries(samples))
        console.log(`  ${label}: ${summary(measured)}`);
      results[browser] = { version, samples: { ...results[browser]?.samples, ...samples } };
      mkdirSync(join(root, "target"), { recursive: true });
      writeFileSync(resultsPath, JSON.stringify(results));
    }
  }
  if (positionals.length === 0 || positionals.includes("report")) console.log(table(results));
  if (values.write) writeDocs(results);
});
