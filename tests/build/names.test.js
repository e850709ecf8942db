// The maps of function names must fit the wasm that each entry really carries.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runWasmTool } from "../../scripts/tools/wasm-tool.js";
import { browserTest, codeBlock, root } from "../support/index.js";
import { scratchDirectory } from "../support/scratch.js";

const nameStack = new Function(`${codeBlock("docs/reference/errors.md", "name-stack")}; return nameStack;`)();

/** Runs in the page. Gives the entry's wasm, and the stack from which it called `normalize`. */
async function probe(entry, store) {
  const found = {};
  for (const name of ["instantiate", "instantiateStreaming"]) {
    const original = WebAssembly[name];
    WebAssembly[name] = async (source, imports) => {
      const response = source instanceof Response ? source.clone() : new Response(source);
      found.bytes = Array.from(new Uint8Array(await response.arrayBuffer()));
      return original(source, imports);
    };
  }
  const db = await (await import(`/dist/${entry}`)).open(store);
  const { normalize } = String.prototype;
  Error.stackTraceLimit = 100;
  String.prototype.normalize = function (form) {
    found.stack ??= new Error().stack;
    return normalize.call(this, form);
  };
  await db.queue("jobs").add(1, { group: "é" });
  return found;
}

for (const [entry, map] of [
  ["index.js", "counterfoil.names.txt"],
  ["slim.js", "counterfoil.names.txt"],
  ["queue.js", "queue.names.txt"],
]) {
  const title = `${map} names the stacks of ${entry}, whose frames are all safe in WebKit`;
  browserTest(title, { browsers: ["chromium"] }, async ({ newTab, store }) => {
    const { bytes, stack } = await (await newTab()).run(probe, entry, store);
    const names = readFileSync(join(root, "pkg/dist", map), "utf8");

    // A quick build has names of its own in its stacks, so only the numbers are kept.
    const frames = nameStack(stack.match(/wasm-function\[\d+\]/g).join("\n"), names).split("\n");
    assert.match(frames[0], /normalize/);
    assert.match(frames.join("\n"), /counterfoil::api::/);
    assert.doesNotMatch(frames.join("\n"), /wasm-function/);

    const file = join(scratchDirectory(), "shipped.wasm");
    writeFileSync(file, Uint8Array.from(bytes));
    runWasmTool("check-frames", file);

    // An exported function's `name` is its index, which the map must give to a function of that name.
    const module = new WebAssembly.Module(readFileSync(file));
    const anyImport = new Proxy({}, { get: () => () => {} });
    const { exports } = new WebAssembly.Instance(module, new Proxy({}, { get: () => anyImport }));
    for (const name of ["__wbindgen_malloc", "__wbindgen_realloc", "__wbindgen_exn_store"]) {
      assert.equal(nameStack(`wasm-function[${exports[name].name}]`, names), name);
    }
  });
}
