// The pass that keeps frames within WebKit's red zone must change no behaviour, and its check must miss no frame.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import binaryen from "binaryen";
import { runWasmTool } from "../../scripts/tools/wasm-tool.js";
import { scratchDirectory } from "../support/scratch.js";
import { randomFunctions } from "./random-functions.js";

const file = join(scratchDirectory(), "module.wasm");
const stackTop = 65_536;
const repeat = (count, text) => Array(count).fill(text).join(" ");

/** Writes a module with these functions to `file`, and gives its bytes. */
function assemble(functions) {
  const module = binaryen.parseText(`(module
    (import "host" "note" (func $note (param i32) (result i32)))
    (memory 1)
    (global $__stack_pointer (export "stackPointer") (mut i32) (i32.const ${stackTop}))
    ${functions})`);
  module.setFeatures(binaryen.Features.Multivalue | binaryen.Features.ReferenceTypes);
  binaryen.setDebugInfo(true);
  writeFileSync(file, module.emitBinary());
  module.dispose();
  return readFileSync(file);
}

/** What `main` gives for each argument, what it tells the host on the way, and where it leaves the stack. */
function observe(bytes, givens) {
  const notes = [];
  const host = { note: (value) => value ^ notes.push(value) };
  const { main, stackPointer } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { host }).exports;
  return { results: givens.map((given) => main(given)), notes, stackPointer: stackPointer.value };
}

const check = () => runWasmTool("check-frames", file);

function assertFittedAlike(functions, givens = [0, 1, 2, 3]) {
  const before = observe(assemble(functions), givens);
  assert.throws(check, /could corrupt/);
  runWasmTool("fit-frames", file);
  check();
  assert.deepEqual(observe(readFileSync(file), givens), { ...before, stackPointer: stackTop });
}

const call = "(call $note (i32.const 1))";
const beneath = (count, inner) => `${repeat(count, "(i32.add (i32.const 3)")} ${inner} ${repeat(count, ")")}`;

test("the check counts parameters, locals, padding and waiting operands, up to the last byte", () => {
  const atTheLimit = [
    [repeat(27, "i32"), call],
    [repeat(13, "i64"), call],
    [repeat(13, "externref"), call],
    [`${repeat(6, "i32 i64")} i64`, call],
    [repeat(19, "i32"), beneath(2, call)],
    [repeat(19, "i32"), beneath(2, `(block $inner (result i32) (br_if $inner ${call} (local.get 0)))`)],
    [repeat(23, "i32"), beneath(1, "(call_indirect (result i32) (local.get 0))")],
  ];
  for (const [locals, body] of atTheLimit) {
    // Binaryen groups locals by their type, but leaves parameters in their order.
    const withLocals = (more) =>
      `(table 1 funcref) (func $wide (param i32 ${locals} ${more}) (result i32) ${body})`;
    assemble(withLocals(locals.includes("i32 i64") ? "i32 i32" : ""));
    check();
    assemble(withLocals(locals.includes("i32 i64") ? "i32 i64" : "i32"));
    assert.throws(check, /function 1 wide/, `${locals} ${body}`);
  }
  assemble(`(func $wide (param i32) (result i32) (local ${repeat(28, "i32")}) ${call})`);
  assert.throws(check, /function 1 wide/);
});

test("a small frame, and a large one with no call, are left as they are", () => {
  const bytes = assemble(`(func (result i32) ${call})
    (func (result i64) (local ${repeat(100, "i64")}) (local.get 99))`);
  runWasmTool("fit-frames", file);
  assert.deepEqual(readFileSync(file), bytes);
});

test("every way out of a function frees its spill area, with no result or with several", () => {
  for (const [types, values] of [
    ["", ""],
    ["i32", "(local.get 40)"],
    ["i32 i32", "(tuple.make 2 (local.get 40) (local.get 0))"],
  ]) {
    const leaveIf = (given, way) => `(if (i32.eq (local.get 0) (i32.const ${given})) (then ${way}))`;
    assertFittedAlike(`(func (export "main") (param i32) (result ${types}) (local ${repeat(40, "i32")})
      (local.set 40 ${call})
      ${leaveIf(0, `(return ${values})`)}
      ${leaveIf(1, `(loop $again (br_if $again (i32.const 0)) (return ${values}))`)}
      ${leaveIf(2, `(br 1 ${values})`)}
      (local.set 40 ${call})
      ${values})`);
  }
});

test("references stay in locals", () => {
  const functions = `(func (export "main") (param externref) (result externref)
    (local ${repeat(40, "i64")} externref)
    (local.set 41 (local.get 0)) (drop ${call}) (local.get 41))`;
  assertFittedAlike(functions, [{ any: "object" }, null]);
});

test("operands that wait for a call come back in their order", () => {
  const sums = Array.from({ length: 12 }, (_, index) => `(i32.sub (call $note (i32.const ${index * 7}))`);
  assertFittedAlike(`(func (export "main") (param i32) (result i32)
    ${sums.join(" ")} (local.get 0) ${repeat(12, ")")})`);
});

test("a function that cannot be fitted fails the build by name", () => {
  assemble(`(func $hopeless (param ${repeat(40, "i32")}) (result i32) ${call})`);
  assert.throws(() => runWasmTool("fit-frames", file), /hopeless cannot be fitted.*40 parameters/s);
});

test("a kind of call that the check does not know is refused", () => {
  assemble("(func (result i32) (return_call $note (i32.const 1)))");
  assert.throws(check, /tail call/);
});

test("random recursive functions with frames of their own behave as before", async (t) => {
  for (let seed = 1; seed <= 100; seed++) {
    try {
      assertFittedAlike(randomFunctions(seed));
    } catch (error) {
      t.diagnostic(`Seed ${seed}`);
      throw error;
    }
  }
});
