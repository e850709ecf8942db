// Builds and runs scripts/wasm-tool.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "../build/fingerprint.js";
import { ensureRust } from "./rust.js";
import { cacheDirectory, progress, run, SetupError } from "./system.js";

const directory = "scripts/wasm-tool";
export const wasmToolSources = ["Cargo.toml", "Cargo.lock", "src"].map((name) => `${directory}/${name}`);
/** Points cargo at the tool's package, which is outside the root's workspace. */
export const wasmToolManifest = ["--manifest-path", `${directory}/Cargo.toml`];

/** Gives the tool's path. Each version of its source is compiled once. */
export function ensureWasmTool() {
  const prefix = join(cacheDirectory, `wasm-tool-${fingerprint("", wasmToolSources)}`);
  if (!existsSync(join(prefix, "bin"))) {
    ensureRust();
    progress(`Building ${directory} into ${prefix}`);
    const places = ["--path", directory, "--root", prefix, "--target-dir", "target/wasm-tool"];
    run("cargo", ["install", "--locked", ...places]);
  }
  return join(prefix, "bin", "wasm-tool");
}

/**
 * Runs one of the tool's commands on a wasm file, and gives what it printed.
 * @param {"constants" | "names" | "fit-frames" | "check-frames" | "strip"} command @param {string} file
 */
export function runWasmTool(command, file) {
  const { status, stdout, stderr, error } = spawnSync(ensureWasmTool(), [command, file], {
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (status !== 0) throw new SetupError(`wasm-tool ${command} failed on ${file}.\n${error ?? stderr}`);
  return stdout;
}
