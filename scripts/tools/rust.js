// Each function here leaves its tool first on PATH.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  attempt,
  cacheDirectory,
  findProgram,
  installCondaPackages,
  outputOf,
  prependToPath,
  progress,
  root,
  SetupError,
} from "./system.js";

export const wasmTarget = "wasm32-unknown-unknown";
const condaRustVersion = "1.96.0";
const condaRust = join(cacheDirectory, `rust-${condaRustVersion}`);

function hasWasmTarget(rustc = "rustc") {
  const libraries = outputOf(rustc, ["--print", "target-libdir", "--target", wasmTarget]);
  return libraries !== null && existsSync(libraries);
}

/** Provides a Rust toolchain that can build wasm: the user's own if possible, else conda-forge's. */
export function ensureRust() {
  if (hasWasmTarget()) return;
  if (!hasWasmTarget(join(condaRust, "bin", "rustc"))) {
    if (findProgram("rustup")) {
      progress(`Adding the ${wasmTarget} target with rustup`);
      if (attempt("rustup", ["target", "add", wasmTarget]) && hasWasmTarget()) return;
    }
    const packages = [`rust=${condaRustVersion}`, `rust-std-${wasmTarget}=${condaRustVersion}`];
    if (!installCondaPackages(condaRust, packages)) {
      throw new SetupError(
        `Rust's ${wasmTarget} target is missing, and neither rustup nor micromamba could install it.\n` +
          `Install Rust from https://rustup.rs, then run: rustup target add ${wasmTarget}`,
      );
    }
  }
  prependToPath(join(condaRust, "bin"));
}

/** Provides rustfmt and clippy, which a minimal rustup profile leaves out. */
export function ensureRustLinters() {
  ensureRust();
  if (outputOf("cargo", ["fmt", "--version"]) && outputOf("cargo", ["clippy", "--version"])) return;
  progress("Adding rustfmt and clippy with rustup");
  if (!attempt("rustup", ["component", "add", "rustfmt", "clippy"])) {
    throw new SetupError("rustfmt and clippy are missing, and rustup could not add them to your toolchain.");
  }
}

/** Provides the wasm-bindgen CLI and test runner, which work only with the crate of the very same version. */
export function ensureWasmBindgen() {
  ensureRust();
  const lock = readFileSync(join(root, "Cargo.lock"), "utf8");
  const version = /name = "wasm-bindgen"\s+version = "(.+?)"/.exec(lock)?.[1];
  if (!version) throw new SetupError("Cargo.lock does not list wasm-bindgen. Restore it from git.");
  const isReady = () => outputOf("wasm-bindgen", ["--version"])?.split(" ")[1] === version;
  if (isReady()) return;

  const prefix = join(cacheDirectory, `wasm-bindgen-${version}`);
  prependToPath(join(prefix, "bin"));
  if (isReady()) return;

  progress(`Building wasm-bindgen ${version} into ${prefix}. This takes a few minutes, once`);
  const args = ["install", "wasm-bindgen-cli", "--version", version, "--root", prefix, "--force"];
  // The tool runs for a second or two, so optimising it fully would cost more time than it saves.
  const options = { env: { CARGO_PROFILE_RELEASE_OPT_LEVEL: "1" } };
  // A mirror of crates.io can lack a version that the tool's own lock file names.
  if (!attempt("cargo", [...args, "--locked"], options) && !attempt("cargo", args, options)) {
    throw new SetupError(
      `wasm-bindgen ${version} could not be built. It needs crates.io and a C compiler.\n` +
        "A prebuilt wasm-bindgen of that version on PATH works too.",
    );
  }
}
