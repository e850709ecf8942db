// Apps outside the checkout, with the package installed as a user would.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ensurePackagingTools } from "../../scripts/tools/packaging.js";
import { root } from "../../scripts/tools/system.js";
import { killProcess, startProcess } from "../support/processes.js";
import { scratchDirectory } from "../support/scratch.js";
import { freePort } from "../support/server.js";
import { expected } from "./main-job.js";

export { scratchDirectory };

export const slow = { timeout: 1_200_000 };
/** Options for a test of a bundler, whose output is the same in any browser. */
export const inChromium = { ...slow, browsers: ["chromium"] };

// A user's shell has none of the variables that npm and node:test give to this process.
export const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_)|npm_config_local_prefix|NODE_TEST)/.test(name),
    ),
  ),
  NEXT_TELEMETRY_DISABLED: "1",
  NO_COLOR: "1",
};

/** Gives a program's stdout, or throws with all that it printed. */
export async function execute(cwd, program, ...args) {
  try {
    return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 1 << 26, ...slow })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** Packs a checkout, and gives the tarball's path. */
export async function pack(checkout, ...options) {
  const destination = scratchDirectory();
  const output = await execute(checkout, "npm", "pack", "--pack-destination", destination, ...options);
  return join(destination, output.trim().split("\n").at(-1));
}

let packing;
/** The tarball of the present build. */
export function tarball() {
  packing ??= pack(root, "--ignore-scripts");
  return packing;
}

/** An app that has these files, main-job.js, and the package from `source` or else the tarball. */
export async function createApp(files = {}, source = undefined) {
  const tools = ensurePackagingTools();
  const directory = scratchDirectory(tools);
  cpSync(join(root, "tests/packaging/main-job.js"), join(directory, "main-job.js"));
  const manifest = JSON.stringify({ name: "app", private: true, type: "module" });
  for (const [path, content] of Object.entries({ "package.json": manifest, ...files })) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), content);
  }
  await execute(directory, "npm", "install", "--no-package-lock", "--no-audit", source ?? (await tarball()));

  const elsewhere = {
    esbuild: join(root, "node_modules/.bin/esbuild"),
    tsc: join(root, "node_modules/.bin/tsc"),
    // The oldest release that docs/guides/installing.md promises to work with.
    "oldest-tsc": join(tools, "node_modules/oldest-typescript/bin/tsc"),
  };
  const toolPath = (name) => elsewhere[name] ?? join(tools, "node_modules/.bin", name);
  return {
    directory,
    installed: join(directory, "node_modules/counterfoil"),
    node: (code) => execute(directory, process.execPath, "--input-type=module", "--eval", code),
    tool: (name, ...args) => execute(directory, toolPath(name), ...args),
    /** Starts a tool's server for the length of test `t`, and gives its address once it answers. */
    async serve(t, name, ...args) {
      const port = await freePort();
      const options = { cwd: directory, env, stdio: ["ignore", "ignore", "inherit"] };
      const server = startProcess(toolPath(name), [...args, "--port", String(port)], options);
      t.after(() => killProcess(server));
      const origin = `http://127.0.0.1:${port}`;
      while (!(await fetch(origin).catch(() => null))) {
        assert.equal(server.exitCode, null, `${name} exited before it served`);
        await sleep(100, undefined, { signal: t.signal });
      }
      return origin;
    },
  };
}

/** A module that runs the main job on `entry`, and leaves the promise of its result in `outcome`. */
export function mainJobModule(entry = "counterfoil") {
  return `import * as counterfoil from "${entry}";
import { mainJob } from "./main-job.js";
globalThis.outcome = mainJob(counterfoil);
`;
}

export function pageWith(body) {
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title></title><body>${body}</body></html>`;
}

/** Checks a loaded tab or worker that ran `mainJobModule`. */
export async function assertMainJob(context) {
  assert.deepEqual(await context.run(() => globalThis.outcome), expected);
}
