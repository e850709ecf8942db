// Rust to pkg/generated: cargo, wasm-bindgen, wasm-opt, the pass for WebKit, and gzip.

import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { runPackageProgram } from "../tools/packages.js";
import { ensureWasmBindgen, wasmTarget } from "../tools/rust.js";
import { cacheDirectory, outputOf, progress, root, run } from "../tools/system.js";
import { runWasmTool, wasmToolSources } from "../tools/wasm-tool.js";
import { factoryDeclarations, toFactory } from "./factory.js";
import { fingerprint, unlessCurrent } from "./fingerprint.js";

export const generated = join(root, "pkg", "generated");
const builds = join(cacheDirectory, "builds");
const buildsKept = 30;

const wasmOptOptions = [
  // Functions that stay whole keep their names in a stack and their frames small, and they gzip better.
  "--one-caller-inline-max-function-size=20",
  "--skip-pass=merge-similar-functions",
  "--skip-pass=local-cse",
  // The lowest addresses are the far end of the stack, so no sum reaches them by wrapping round.
  "--low-memory-unused",
  "-Oz",
];

/** @typedef {{ profile: "release" | "quick", hasNumbering: boolean }} Recipe */

/**
 * Brings a directory of pkg/generated up to date, and gives the fingerprint of its inputs. Builds are kept by
 * that fingerprint, so switching branches or profiles, or installing from git, compiles nothing twice.
 * @param {string} name @param {Recipe} recipe
 */
export async function buildWasm(name, recipe) {
  const directory = join(generated, name);
  const sources = ["src", "Cargo.toml", "Cargo.lock", "scripts/build", ...wasmToolSources];
  const inputs = fingerprint(JSON.stringify([recipe, describeToolchain()]), sources);
  await unlessCurrent(join(directory, "wasm.stamp"), inputs, async () => {
    const build = join(builds, inputs);
    if (!existsSync(build)) await compileInto(build, recipe);
    rmSync(directory, { recursive: true, force: true });
    cpSync(build, directory, { recursive: true });
  });
  return inputs;
}

/** The tools' versions, and the variables by which cargo's settings can be overridden. */
function describeToolchain() {
  ensureWasmBindgen();
  const overrides = Object.entries(process.env).filter(([name]) => /^CARGO_PROFILE_|RUSTFLAGS$/.test(name));
  return {
    rustc: outputOf(process.env.RUSTC ?? "rustc", ["--version", "--verbose"]),
    wasmBindgen: outputOf("wasm-bindgen", ["--version"]),
    binaryen: JSON.parse(readFileSync(join(root, "node_modules/binaryen/package.json"), "utf8")).version,
    overrides: overrides.sort(),
  };
}

/** @param {string} build @param {Recipe} recipe */
async function compileInto(build, recipe) {
  const compiled = runCargo(recipe);

  mkdirSync(builds, { recursive: true });
  dropOldBuilds();
  // The draft is renamed only when whole, so that an interrupted build is never taken for a finished one.
  const draft = mkdtempSync(join(builds, "draft-"));
  run("wasm-bindgen", [compiled, "--target", "web", "--omit-default-module-path", "--out-dir", draft]);
  const wasm = join(draft, "counterfoil_bg.wasm");
  // The span is read now, because wasm-opt splits the data into many segments.
  const [start, end] = runWasmTool("constants", wasm).split(" ").map(Number);
  const glue = readFileSync(join(draft, "counterfoil.js"), "utf8");
  writeFileSync(join(draft, "factory.js"), toFactory(glue, { start, end }));
  writeFileSync(join(draft, "factory.d.ts"), factoryDeclarations);
  await finishWasm(wasm, recipe);
  if (existsSync(build)) rmSync(draft, { recursive: true });
  else renameSync(draft, build);
}

/**
 * Turns wasm-bindgen's module into the one that ships, and writes its function names and its gzip beside it.
 * @param {string} wasm @param {Recipe} recipe
 */
async function finishWasm(wasm, { profile }) {
  const isRelease = profile === "release";
  if (isRelease) {
    progress("Optimising the wasm");
    runPackageProgram("binaryen", "wasm-opt", [wasm, ...wasmOptOptions, "--debuginfo", `--output=${wasm}`]);
  }
  // No optimiser may run after this pass, since it could make a frame large again.
  runWasmTool("fit-frames", wasm);
  writeFileSync(`${wasm}.names`, runWasmTool("names", wasm));
  if (isRelease) runWasmTool("strip", wasm);
  runWasmTool("check-frames", wasm);
  writeFileSync(`${wasm}.gz`, await (isRelease ? gzipThoroughly : gzipSync)(readFileSync(wasm)));
}

/** Zopfli writes ordinary gzip, 5% smaller than zlib's best and as quick to read. @param {Buffer} bytes */
async function gzipThoroughly(bytes) {
  const { gzipAsync } = await import("@gfx/zopfli");
  return gzipAsync(bytes, { blocksplittingmax: 0 });
}

/** Gives the path of the compiled module. @param {Recipe} recipe */
function runCargo({ profile, hasNumbering }) {
  progress(`Compiling the wasm (${profile}${hasNumbering ? "" : ", without numbering"})`);
  // Panic locations hold source paths, which must not tell where the package was built.
  const flags = [
    `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
    `--remap-path-prefix=${outputOf("rustc", ["--print", "sysroot"])}=rust`,
  ];
  const env = profile === "release" ? { CARGO_ENCODED_RUSTFLAGS: flags.join("\x1f") } : {};
  // Only the cdylib is asked for, because cargo skips link-time optimisation when it also builds an rlib.
  const command = ["rustc", "--lib", "--crate-type", "cdylib", "--target", wasmTarget, "--profile", profile];
  if (!hasNumbering) command.push("--no-default-features");
  run("cargo", command, { env });
  return resolve(root, process.env.CARGO_TARGET_DIR ?? "target", wasmTarget, profile, "counterfoil.wasm");
}

function dropOldBuilds() {
  const newestFirst = readdirSync(builds)
    .map((name) => ({ path: join(builds, name), madeAtMs: statSync(join(builds, name)).mtimeMs }))
    .sort((a, b) => b.madeAtMs - a.madeAtMs);
  for (const { path } of newestFirst.slice(buildsKept)) rmSync(path, { recursive: true, force: true });
}
