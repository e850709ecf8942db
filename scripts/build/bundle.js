// Makes pkg/dist from pkg/src and pkg/generated: one self-contained file for each entry, and the public types.

import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { runPackageProgram } from "../tools/packages.js";
import { progress, root, SetupError } from "../tools/system.js";
import { fingerprint, unlessCurrent } from "./fingerprint.js";
import { generated } from "./wasm.js";

const dist = join(root, "pkg", "dist");

/** The notices of the packages that an entry includes. @param {string[]} names */
function notices(...names) {
  const licence = (/** @type {string} */ name) => readFileSync(join(root, "node_modules", name, "LICENSE"));
  return names.map((name) => `/*! This file includes ${name}.\n\n${licence(name)}*/`).join("\n");
}

// The text of canonicalize's licence ships with the package, as LICENSE-APACHE.
const withDefaultLink = {
  js: `/*! This file includes canonicalize, under the Apache License 2.0. */\n${notices("@noble/hashes")}`,
};

/**
 * Leaves the default entry out of a bundle, so that an app which imports both has one wasm.
 * @type {import("esbuild").Plugin}
 */
const sharedDefaultEntry = {
  name: "shared default entry",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\.\/index\.js$/ }, () => ({ path: "./index.js", external: true })),
};

/** @type {import("esbuild").BuildOptions[]} */
const entries = [
  { entryPoints: { index: "pkg/src/index.ts" }, banner: withDefaultLink },
  { entryPoints: { slim: "pkg/src/slim.ts" }, banner: withDefaultLink },
  { entryPoints: { queue: "pkg/src/queue-entry.ts" } },
  { entryPoints: { react: "pkg/src/react/index.ts" }, external: ["react"] },
  { entryPoints: { sync: "pkg/src/sync/index.ts" }, plugins: [sharedDefaultEntry] },
  { entryPoints: { server: "pkg/src/server/index.ts" }, banner: withDefaultLink },
  { entryPoints: { http: "pkg/src/http/index.ts" } },
  {
    entryPoints: { "counterfoil.global": "pkg/src/index.ts" },
    format: "iife",
    globalName: "Counterfoil",
    minify: true,
    keepNames: true,
    banner: withDefaultLink,
  },
  { entryPoints: { inspector: "pkg/src/inspector/index.ts" } },
  {
    entryPoints: { backup: "pkg/src/backup/index.ts" },
    // crc-32 carries its own notice, which esbuild keeps.
    banner: { js: notices("devalue") },
  },
];
const publicDeclarations = [
  "index.d.ts",
  "slim.d.ts",
  "queue-entry.d.ts",
  "inspector/index.d.ts",
  "backup/index.d.ts",
  "react/index.d.ts",
  "http/index.d.ts",
  "sync/index.d.ts",
  "server/index.d.ts",
];

/** Brings pkg/dist up to date. @param {string} wasmFingerprint */
export async function bundle(wasmFingerprint) {
  const stamp = join(generated, "dist.stamp");
  if (!existsSync(dist)) rmSync(stamp, { force: true });
  const sql = readdirSync(join(root, "pkg")).flatMap((name) => (name.endsWith(".sql") ? `pkg/${name}` : []));
  const inputs = fingerprint(wasmFingerprint, ["pkg/src", "package.json", ...sql]);
  await unlessCurrent(stamp, inputs, async () => {
    progress("Bundling the package");
    rmSync(stamp, { force: true });
    rmSync(dist, { recursive: true, force: true });
    await Promise.all(entries.map(bundleEntry));
    cpSync(join(generated, "full", "counterfoil_bg.wasm"), join(dist, "counterfoil.wasm"));
    cpSync(join(generated, "full", "counterfoil_bg.wasm.names"), join(dist, "counterfoil.names.txt"));
    cpSync(join(generated, "queue", "counterfoil_bg.wasm.names"), join(dist, "queue.names.txt"));
    runPackageProgram("typescript", "tsc", ["--project", "pkg/tsconfig.declarations.json"]);
    for (const file of publicDeclarations) copyDeclarations(file);
  });
}

/** @param {import("esbuild").BuildOptions} entry */
async function bundleEntry(entry) {
  try {
    await build({
      absWorkingDir: root,
      outdir: dist,
      bundle: true,
      format: "esm",
      target: "es2022",
      minifySyntax: true,
      loader: { ".gz": "base64", ".css": "text", ".sql": "text" },
      ...entry,
    });
  } catch (cause) {
    throw new SetupError("The package could not be bundled.", { cause });
  }
}

/** Copies a declaration file and those that it imports, so that no internal one ships. @param {string} file */
function copyDeclarations(file) {
  if (existsSync(join(dist, file))) return;
  cpSync(join(generated, "types", file), join(dist, file));
  for (const [, path] of readFileSync(join(dist, file), "utf8").matchAll(/["'](\.\.?\/[^"']+)\.js["']/g)) {
    copyDeclarations(join(dirname(file), `${path}.d.ts`));
  }
}
