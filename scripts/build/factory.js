// wasm-bindgen's glue holds one instance for good. This turns it into a function that makes a new
// instance each time, with every crossing of its boundary behind a guard: see pkg/src/guard.ts.
// wasm-bindgen's own reset keeps one set of bindings, so old handles would reach the new instance.

import { SetupError } from "../tools/system.js";

/** It runs at most crossings, and its getters cost a twentieth of a cached `next`. */
const SLOW_GROWTH_CHECK =
  "cachedDataViewMemory0.buffer.detached === true || (cachedDataViewMemory0.buffer.detached === undefined && cachedDataViewMemory0.buffer !== wasm.memory.buffer)";

/** @param {string} glue */
export function toFactory(glue) {
  const imports = glue.match(/^import .*;$/gm) ?? [];
  const declaration = /^export ((?:class|function|const) (\w+))/gm;
  const names = Array.from(glue.matchAll(declaration), (match) => match[2]);

  let body = glue.replace(/^import .*;$/gm, "").replace(declaration, "$1");
  body = replaceOnce(body, "export { initSync, __wbg_init as default };", "");
  body = replaceOnce(body, "wasm = instance.exports;", "wasm = guard.wrapExports(instance.exports);");
  body = guardImports(body);
  body = replaceOnce(body, SLOW_GROWTH_CHECK, "viewedBytes !== (viewedBytes = getUint8ArrayMemory0())");
  if (!body.includes("wasmModule = module;")) throw changedShape("wasmModule");
  const stray = /^(import|export)\b.*|\bimport1\b/m.exec(body);
  if (stray) throw changedShape(stray[0]);

  return `${imports.join("\n")}
export async function instantiate(source, guard) {
let viewedBytes;
${body}
await __wbg_init({ module_or_path: source });
return { module: wasmModule, bindings: { ${names.join(", ")} } };
}
`;
}

export const factoryDeclarations = `import type * as bindings from "./counterfoil.js";

export type Bindings = Omit<typeof bindings, "default" | "initSync">;

export function instantiate(
  source: bindings.InitInput,
  guard: { wrapExports(links: Record<string, unknown>): Record<string, unknown>; throwIfCrashed(): void },
): Promise<{ module: WebAssembly.Module; bindings: Bindings }>;
`;

/**
 * Each import gets a check of its own, which the engine can inline. One wrapper for all would slow every crossing.
 * @param {string} glue
 */
function guardImports(glue) {
  const [table] = /const import0 = \{\n.*?\n {4}\};/s.exec(glue) ?? [];
  if (!table) throw changedShape("import0");
  const entry = /^( {8}\S+: function\(.*?\) \{)(.*?\n {8}\}(?:, arguments\); \})?),$/gms;
  const entryCount = table.match(/^ {8}\S+: /gm)?.length ?? 0;
  // All but `__proto__`.
  if (table.match(entry)?.length !== entryCount - 1) throw changedShape("an import");
  return replaceOnce(glue, table, table.replace(entry, "$1 try {$2 finally { guard.throwIfCrashed(); } },"));
}

/** @param {string} text @param {string} old @param {string} replacement */
function replaceOnce(text, old, replacement) {
  const parts = text.split(old);
  if (parts.length !== 2) throw changedShape(old);
  return parts.join(replacement);
}

/** @param {string} place */
function changedShape(place) {
  return new SetupError(`wasm-bindgen's glue has changed at \`${place}\`. Update scripts/build/factory.js.`);
}
