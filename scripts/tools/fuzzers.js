// Builds the two fuzzers. Both run libFuzzer, and so take the same arguments.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensurePackages } from "./packages.js";
import { ensureRust } from "./rust.js";
import {
  attempt,
  cacheDirectory,
  findProgram,
  installCondaPackages,
  installSystemPackages,
  outputOf,
  root,
  SetupError,
} from "./system.js";

export const fuzzDirectory = join(root, "target/fuzz");
/** Points cargo at the fuzzer's package, which is outside the root's workspace. */
export const fuzzManifest = ["--manifest-path", "tests/fuzz/Cargo.toml"];
const jazzerPackages = join(root, "tests/fuzz/node_modules/@jazzer.js");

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

/**
 * Gives the command that fuzzes a target in TypeScript, whose entry is in tests/fuzz.
 * @param {string} target @returns {Promise<string[]>}
 */
export async function buildScriptFuzzer(target) {
  ensurePackages();
  ensurePackages(join(root, "tests/fuzz"));
  const { build } = await import("esbuild");
  const bundle = join(fuzzDirectory, `build/${target}-target.cjs`);
  const entryPoints = [join(root, `tests/fuzz/${target}.js`)];
  await build({
    entryPoints,
    outfile: bundle,
    bundle: true,
    platform: "node",
    logLevel: "error",
    loader: { ".sql": "text" },
    external: ["@electric-sql/pglite"],
  });
  const jazzer = join(jazzerPackages, "core/dist/cli.js");
  // Jazzer's bug detectors watch files and processes, which no target touches.
  const options = ["--includes", `${target}-target`, "--disableBugDetectors", ".*", "--timeout", "60000"];
  return [...nodeForJazzer(), jazzer, bundle, ...options, "--"];
}

/**
 * The command that starts a Node which can load Jazzer.js. Jazzer's addon needs glibc 2.38, so an older
 * Linux, such as Debian 12, runs Node on conda-forge's libraries.
 * @returns {string[]}
 */
function nodeForJazzer() {
  /** @param {string[]} command */
  const loadsAddon = ([program, ...args]) =>
    outputOf(program, [...args, join(jazzerPackages, "fuzzer/dist/addon.js")]) !== null;
  if (loadsAddon([process.execPath])) return [process.execPath];

  const prefix = join(cacheDirectory, "glibc-2.39");
  const glibc = join(prefix, "x86_64-conda-linux-gnu/sysroot/lib64");
  const loader = join(glibc, "ld-linux-x86-64.so.2");
  if (process.platform === "linux" && process.arch === "x64" && !existsSync(loader)) {
    installCondaPackages(prefix, ["sysroot_linux-64=2.39", "libstdcxx>=14"]);
  }
  const command = [loader, "--library-path", `${glibc}:${join(prefix, "lib")}`, process.execPath];
  if (loadsAddon(command)) return command;
  throw new SetupError("Jazzer.js does not load. On Linux it needs glibc 2.38, or micromamba to fetch that.");
}
