// Builds the two fuzzers. Both run libFuzzer, and so take the same arguments.

import { join } from "node:path";
import { ensurePackages } from "./packages.js";
import { ensureRust } from "./rust.js";
import { attempt, findProgram, installSystemPackages, outputOf, root, SetupError } from "./system.js";

export const fuzzDirectory = join(root, "target/fuzz");
/** Points cargo at the fuzzer's package, which is outside the root's workspace. */
export const fuzzManifest = ["--manifest-path", "tests/fuzz/Cargo.toml"];

/** The counters that libFuzzer steers by. They need no nightly compiler, as a sanitizer would. */
const coverageFlags = [
  "-Cpasses=sancov-module",
  ...["level=4", "inline-8bit-counters", "pc-table", "trace-compares"].map(
    (option) => `-Cllvm-args=-sanitizer-coverage-${option}`,
  ),
];

/** Gives the command that fuzzes the parsers in Rust. @returns {string[]} */
export function buildRustFuzzer() {
  ensureRust();
  if (!findProgram("c++", "cl")) installSystemPackages(["g++"]);
  const host = /^host: (.+)$/m.exec(outputOf("rustc", ["-vV"]) ?? "")?.[1] ?? "";
  const directory = join(fuzzDirectory, "build");
  // Naming the target keeps the flags from build scripts, which have no libFuzzer to link with.
  const args = ["build", ...fuzzManifest, "--profile", "fuzz", "--target", host, "--target-dir", directory];
  if (!attempt("cargo", args, { env: { RUSTFLAGS: coverageFlags.join(" ") } })) {
    throw new SetupError("The fuzzer could not be built. It needs crates.io and a C++ compiler.");
  }
  return [join(directory, host, "fuzz/fuzzer")];
}

/** Gives the command that fuzzes the backup file's reader. @returns {Promise<string[]>} */
export async function buildBackupFuzzer() {
  ensurePackages();
  ensurePackages(join(root, "tests/fuzz"));
  const { build } = await import("esbuild");
  const bundle = join(fuzzDirectory, "build/backup-target.cjs");
  const entryPoints = [join(root, "tests/fuzz/backup.js")];
  await build({ entryPoints, outfile: bundle, bundle: true, platform: "node", logLevel: "error" });
  const jazzer = join(root, "tests/fuzz/node_modules/@jazzer.js/core/dist/cli.js");
  // Its detectors watch files and processes, which the reader never touches.
  const options = ["--includes", "backup-target", "--disableBugDetectors", ".*", "--timeout", "60000"];
  return [process.execPath, jazzer, bundle, ...options, "--"];
}
