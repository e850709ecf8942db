// Makes the wasm small once it is compressed, which is the size that users download.

import { readFileSync, writeFileSync } from "node:fs";
import { runPackageProgram } from "../tools/packages.js";
import { blankPanicSites } from "./panic-sites.js";

/** The standard library's ways into a panic, none of which returns. */
const panicEntry =
  /^(core|alloc|std)(\[\w+\])?::(panicking::(panic|panic_fmt|panic_bounds_check|panic_const::\w+)|(option|result)::(unwrap|expect)_failed|cell::panic_already\w+|slice::index::slice_index_fail|str::slice_error_fail|raw_vec::handle_error|thread::local::panic_access_error)(::h\w{16})?$/;

/** Optimises a module and its JavaScript glue in place. @param {string} wasm @param {string} glue */
export async function shrink(wasm, glue) {
  await trapInsteadOfPanicking(wasm);
  runPackageProgram("binaryen", "wasm-opt", [
    wasm,
    // Functions that stay whole, beside their namesakes, repeat each other: gzip gains 7%.
    "--always-inline-max-function-size=2",
    "--one-caller-inline-max-function-size=20",
    "-Oz",
    "-Oz",
    "--reorder-functions-by-name",
    "--strip-debug",
    "--strip-producers",
    `--output=${wasm}`,
  ]);
  shortenLinkNames(wasm, glue);
}

/** With no panic hook, a panic is a silent trap anyway. Trapping at once drops the unread messages' code.
 * @param {string} wasm
 */
async function trapInsteadOfPanicking(wasm) {
  const { default: binaryen } = await import("binaryen");
  const module = binaryen.readBinary(readFileSync(wasm));
  // The typings leave out this part of binaryen's API.
  const functions = Reflect.get(binaryen, "Function");
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const candidate = module.getFunctionByIndex(index);
    if (panicEntry.test(functions.getName(candidate))) functions.setBody(candidate, module.unreachable());
  }
  binaryen.setDebugInfo(true); // wasm-opt sorts by the names.
  const bytes = Buffer.from(module.emitBinary());
  const { offset, data } = Reflect.get(module, "getDataSegmentInfo").call(
    module,
    module.getDataSegmentByIndex(0),
  );
  const start = bytes.indexOf(Buffer.from(data));
  blankPanicSites(bytes.subarray(start, start + data.byteLength), Number(offset));
  writeFileSync(wasm, bytes);
}

/**
 * wasm-bindgen puts a hash, which cannot be compressed, in the names that join the glue to the wasm.
 * Each becomes a padded serial number of the same length, so that nothing in the module moves.
 * @param {string} wasm @param {string} glue
 */
function shortenLinkNames(wasm, glue) {
  const bytes = readFileSync(wasm);
  const module = new WebAssembly.Module(bytes);
  const fromGlue = WebAssembly.Module.imports(module).filter((link) => link.module.endsWith("_bg.js"));
  const names = [...fromGlue, ...WebAssembly.Module.exports(module)].map(({ name }) => name);
  const hashed = new Set(names.filter((name) => /[0-9a-f]{15}/.test(name)));

  let source = readFileSync(glue, "utf8");
  for (const [index, name] of [...hashed].entries()) {
    const short = `$${index.toString(36)}`.padStart(name.length, "_");
    bytes.write(short, bytes.indexOf(name));
    source = source.replaceAll(new RegExp(`\\b${name}\\b`, "g"), () => short);
  }
  writeFileSync(wasm, bytes);
  writeFileSync(glue, source);
}
