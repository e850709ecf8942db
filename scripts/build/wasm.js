// Rust to pkg/generated: cargo, wasm-bindgen, then shrinking and packing.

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
import { ensureWasmBindgen, wasmTarget } from "../tools/rust.js";
import { cacheDirectory, outputOf, progress, root, run } from "../tools/system.js";
import { factoryDeclarations, toFactory } from "./factory.js";
import { fingerprint, unlessCurrent } from "./fingerprint.js";
import { readConstants } from "./instructions.js";
import { pack } from "./pack.js";
import { shrink } from "./shrink.js";

export const generated = join(root, "pkg", "generated");
const builds = join(cacheDirectory, "builds");
const buildsKept = 30;

/** Each makes the wasm smaller. They are LLVM's, so a compiler that lacks one goes without it. */
const sizeOptions = [
  // A value is moved by one instruction, not word by word.
  "--max-store-memcpy=1",
  "--max-store-memmove=1",
  // These two add locals, to spare registers that wasm does not have.
  "--disable-machine-licm",
  "--disable-lsr",
  "--jump-threading-threshold=10",
];

/** @typedef {{ profile: "release" | "quick", hasNumbering: boolean }} Recipe */

/**
 * Brings a directory of pkg/generated up to date, and gives the fingerprint of its sources. Builds are kept by
 * that fingerprint, so switching branches or profiles, or installing from git, compiles nothing twice.
 * @param {string} name @param {Recipe} recipe
 */
export async function buildWasm(name, recipe) {
  const directory = join(generated, name);
  const binaryen = JSON.parse(readFileSync(join(root, "package.json"), "utf8")).devDependencies.binaryen;
  const inputs = fingerprint(`${JSON.stringify(recipe)} ${binaryen}`, [
    "src",
    "Cargo.toml",
    "Cargo.lock",
    "scripts/build/wasm.js",
    "scripts/build/factory.js",
    "scripts/build/glue.js",
    "scripts/build/quicken.js",
    "scripts/build/shrink.js",
    "scripts/build/panic-sites.js",
    "scripts/build/function-order.js",
    "scripts/build/pack.js",
    "scripts/build/instructions.js",
    "scripts/build/holes.js",
    "scripts/build/phrases.js",
    "pkg/src/streams.js",
  ]);
  await unlessCurrent(join(directory, "wasm.stamp"), inputs, async () => {
    const build = join(builds, inputs);
    if (!existsSync(build)) await compileInto(build, recipe);
    rmSync(directory, { recursive: true, force: true });
    cpSync(build, directory, { recursive: true });
  });
  return inputs;
}

/** @param {string} build @param {Recipe} recipe */
async function compileInto(build, recipe) {
  const { profile } = recipe;
  ensureWasmBindgen();
  const compiled = runCargo(recipe);

  mkdirSync(builds, { recursive: true });
  dropOldBuilds();
  // Renamed only when whole, so that an interrupted build is never taken for a finished one.
  const draft = mkdtempSync(join(builds, "draft-"));
  run("wasm-bindgen", [compiled, "--target", "web", "--omit-default-module-path", "--out-dir", draft]);
  const wasm = join(draft, "counterfoil_bg.wasm");
  const glue = join(draft, "counterfoil.js");
  const constants = readConstants(readFileSync(wasm));
  if (profile === "release") {
    progress("Shrinking the wasm");
    await shrink(wasm, glue);
  }
  writeFileSync(join(draft, "factory.js"), toFactory(readFileSync(glue, "utf8"), constants));
  writeFileSync(join(draft, "factory.d.ts"), factoryDeclarations);
  writeFileSync(`${wasm}.gz`, await pack(readFileSync(wasm), profile === "release"));
  if (existsSync(build)) rmSync(draft, { recursive: true });
  else renameSync(draft, build);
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
  // Asked for the cdylib alone, because cargo skips link-time optimisation when it also builds an rlib.
  const command = ["rustc", "--lib", "--crate-type", "cdylib", "--target", wasmTarget, "--profile", profile];
  if (!hasNumbering) command.push("--no-default-features");
  if (profile === "release")
    command.push("--", ...knownSizeOptions().map((option) => `-Cllvm-args=${option}`));
  run("cargo", command, { env });
  return resolve(root, process.env.CARGO_TARGET_DIR ?? "target", wasmTarget, profile, "counterfoil.wasm");
}

function knownSizeOptions() {
  const help = outputOf("rustc", ["-Cllvm-args=--help-list-hidden", "--print", "target-cpus"]) ?? "";
  return sizeOptions.filter((option) => help.includes(option.split("=")[0]));
}

function dropOldBuilds() {
  const newestFirst = readdirSync(builds)
    .map((name) => ({ path: join(builds, name), madeAtMs: statSync(join(builds, name)).mtimeMs }))
    .sort((a, b) => b.madeAtMs - a.madeAtMs);
  for (const { path } of newestFirst.slice(buildsKept)) rmSync(path, { recursive: true, force: true });
}
