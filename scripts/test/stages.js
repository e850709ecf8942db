import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildPackage } from "../build/index.js";
import { fuzzManifest } from "../tools/fuzzers.js";
import { runPackageProgram } from "../tools/packages.js";
import { ensureRust, ensureRustLinters, wasmTarget } from "../tools/rust.js";
import { root, run } from "../tools/system.js";
import { wasmToolManifest } from "../tools/wasm-tool.js";
import { checkSize } from "./size.js";
import { runWasmTests } from "./wasm.js";

/**
 * @typedef {object} Stage
 * @property {string} name
 * @property {string} [group] A word that picks this stage and its like.
 * @property {boolean} [needsBuild]
 * @property {() => unknown} [run] Throws on failure. A stage without it is the test file of that name.
 */

/** @param {string[]} args */
function runLinter(args) {
  ensureRustLinters();
  run("cargo", args);
}

function runNativeTests() {
  ensureRust();
  run("cargo", ["test", "--no-fail-fast"]);
}

function checkTypes() {
  for (const project of findFiles(".", /^tsconfig(\.worker)?\.json$/)) {
    if (!project.startsWith("tests/")) runPackageProgram("typescript", "tsc", ["--project", project]);
  }
}

/** @param {string} directory @param {RegExp} pattern @returns {string[]} */
function findFiles(directory, pattern) {
  return readdirSync(join(root, directory), { withFileTypes: true })
    .flatMap((entry) => {
      const path = directory === "." ? entry.name : `${directory}/${entry.name}`;
      if (!entry.isDirectory()) return pattern.test(entry.name) ? [path] : [];
      return /^(\..*|node_modules|target)$/.test(entry.name) ? [] : findFiles(path, pattern);
    })
    .sort();
}

/** Every stage, in the order of running. @param {{ quick?: boolean }} options @returns {Stage[]} */
export function listStages({ quick }) {
  const denyWarnings = ["--", "-D", "warnings"];
  return [
    { name: "rustfmt", group: "lint", run: () => runLinter(["fmt", "--check"]) },
    {
      name: "biome",
      group: "lint",
      run: () => runPackageProgram("@biomejs/biome", "biome", ["check", "--error-on-warnings"]),
    },
    { name: "clippy", group: "lint", run: () => runLinter(["clippy", "--all-targets", ...denyWarnings]) },
    {
      name: "clippy-wasm",
      group: "lint",
      run: () => runLinter(["clippy", "--target", wasmTarget, "--lib", "--test", "wasm", ...denyWarnings]),
    },
    { name: "rustfmt-fuzz", group: "lint", run: () => runLinter(["fmt", ...fuzzManifest, "--check"]) },
    {
      name: "clippy-fuzz",
      group: "lint",
      // These options share the root's checked dependencies, and leave libFuzzer's C++ uncompiled.
      run: () =>
        runLinter([
          "clippy",
          ...fuzzManifest,
          "--target-dir",
          "target",
          "--no-default-features",
          ...denyWarnings,
        ]),
    },
    { name: "rustfmt-tool", group: "lint", run: () => runLinter(["fmt", ...wasmToolManifest, "--check"]) },
    {
      name: "clippy-tool",
      group: "lint",
      run: () => runLinter(["clippy", ...wasmToolManifest, "--target-dir", "target", ...denyWarnings]),
    },
    { name: "native", run: runNativeTests },
    { name: "wasm", run: runWasmTests },
    { name: "build", run: () => buildPackage({ quick }) },
    { name: "tsc", group: "lint", needsBuild: true, run: checkTypes },
    ...(quick ? [] : [{ name: "size", needsBuild: true, run: checkSize }]),
    ...findFiles("tests", /\.test\.js$/).map((file) => ({
      name: file,
      group: file.split("/")[1],
      needsBuild: true,
    })),
  ];
}
