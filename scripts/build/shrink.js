// Makes the wasm small once it is compressed, which is the size that users download.

import { readFileSync, writeFileSync } from "node:fs";
import { runPackageProgram } from "../tools/packages.js";
import { nameByLikeness } from "./function-order.js";
import { readConstants } from "./instructions.js";
import { blankPanicSites } from "./panic-sites.js";

/**
 * @typedef {typeof import("binaryen").default} Binaryen
 * @typedef {import("binaryen").default.Module} Module
 */

/** The standard library's ways into a panic, none of which returns. */
const panicEntry =
  /^(core|alloc|std)(\[\w+\])?::(panicking::(panic|panic_fmt|assert_failed\w*|panic_bounds_check|panic_const::\w+)|(option|result)::(unwrap|expect)_failed|cell::panic_already\w+|slice::index::slice_index_fail|slice::copy_from_slice_impl::len_mismatch_fail|str::slice_error_fail|raw_vec::handle_error|thread::local::panic_access_error)(::h\w{16})?$/;
/** Only a panic's message prints a JavaScript value this way. */
const debugPrint = /^<wasm_bindgen::JsValue as core::fmt::Debug>::fmt/;

const optimisation = [
  // Functions that stay whole repeat each other, which gzip likes better than what these passes save.
  "--always-inline-max-function-size=2",
  "--one-caller-inline-max-function-size=20",
  "--skip-pass=merge-similar-functions",
  "--skip-pass=local-cse",
  // The lowest addresses are the far end of the stack, so no sum reaches them by wrapping round.
  "--low-memory-unused",
  "-Oz",
];

/** Optimises a module and its JavaScript glue in place. @param {string} wasm @param {string} glue */
export async function shrink(wasm, glue) {
  const { default: binaryen } = await import("binaryen");
  const module = binaryen.readBinary(readFileSync(wasm));
  trapInsteadOfPanicking(binaryen, module);
  writeFileSync(glue, shortenLinkNames(binaryen, module, readFileSync(glue, "utf8")));
  const emitted = Buffer.from(module.emitBinary());
  const constants = readConstants(emitted);
  blankPanicSites(constants.bytes, constants.start);
  writeFileSync(wasm, emitted);

  runPackageProgram("binaryen", "wasm-opt", [wasm, ...optimisation, `--output=${wasm}`]);
  writeFileSync(wasm, nameByLikeness(readFileSync(wasm)));
  const finish = ["--reorder-functions-by-name", "--strip-producers", "--strip-target-features"];
  runPackageProgram("binaryen", "wasm-opt", [wasm, ...optimisation, ...finish, `--output=${wasm}`]);
  writeFileSync(glue, withoutUnusedImports(readFileSync(glue, "utf8"), readFileSync(wasm)));
}

/** @param {string} glue @param {BufferSource} wasm */
function withoutUnusedImports(glue, wasm) {
  const used = new Set(WebAssembly.Module.imports(new WebAssembly.Module(wasm)).map(({ name }) => name));
  const entry = /^ {8}(\$\d+): function.*?^ {8}\}.*?\n/gms;
  return glue.replace(entry, (text, name) => (used.has(name) ? text : ""));
}

/**
 * With no panic hook, a panic is a silent trap anyway. Trapping at once drops the unread messages' code.
 * @param {Binaryen} binaryen @param {Module} module
 */
function trapInsteadOfPanicking(binaryen, module) {
  // The typings leave out this part of binaryen's API.
  const functions = Reflect.get(binaryen, "Function");
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const candidate = module.getFunctionByIndex(index);
    const name = functions.getName(candidate);
    if (panicEntry.test(name) || debugPrint.test(name)) functions.setBody(candidate, module.unreachable());
  }
}

/**
 * wasm-bindgen puts a hash, which cannot be compressed, in the names that join the glue to the wasm.
 * Each becomes a serial number. It gives the glue with those.
 * @param {Binaryen} binaryen @param {Module} module @param {string} glue
 */
function shortenLinkNames(binaryen, module, glue) {
  const hashed = new Set(glue.match(/\b(__wb|wasm_bindgen)\w*[0-9a-f]{15}\w*/g));
  const shortNames = new Map(Array.from(hashed, (name, index) => [name, `$${index}`]));

  for (let index = 0; index < module.getNumFunctions(); index++) {
    const {
      name,
      module: source,
      base,
      params,
      results,
    } = binaryen.getFunctionInfo(module.getFunctionByIndex(index));
    const short = shortNames.get(base ?? "");
    // Adding an import that exists renames it.
    if (source && short) module.addFunctionImport(name, source, short, params, results);
  }
  const exports = Array.from({ length: module.getNumExports() }, (_, index) =>
    binaryen.getExportInfo(module.getExportByIndex(index)),
  );
  for (const { name, value } of exports) {
    const short = shortNames.get(name);
    if (!short) continue;
    module.removeExport(name);
    module.addFunctionExport(value, short);
  }
  return glue.replace(/\w+/g, (word) => shortNames.get(word) ?? word);
}
