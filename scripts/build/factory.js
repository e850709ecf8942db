// wasm-bindgen's glue holds one instance for good. This file turns the glue into a function that makes a new
// instance each time, with every crossing of its boundary behind a guard: see pkg/src/guard.ts.
// wasm-bindgen's own reset keeps one set of bindings, so old handles would reach the new instance.

import { changedShape, replaceOnce } from "./glue.js";
import { quicken } from "./quicken.js";

/** @param {string} glue @param {import("./quicken.js").Span} constants */
export function toFactory(glue, constants) {
  const imports = glue.match(/^import .*;$/gm) ?? [];
  const declaration = /^export ((?:class|function|const) (\w+))/gm;
  const names = Array.from(glue.matchAll(declaration), (match) => match[2]);

  let body = glue.replace(/^import .*;$/gm, "").replace(declaration, "$1");
  body = replaceOnce(body, /^function initSync\(.*/ms, "");
  // The loader stays outside the factory, so that a bundler can leave it out of the entries that carry their wasm.
  const [loading] = /^async function __wbg_load\(.*?^\}/ms.exec(body) ?? [];
  if (!loading) throw changedShape("__wbg_load");
  body = withoutPolyfill(replaceOnce(body, loading, ""));
  body = replaceOnce(body, "wasm = instance.exports;", "wasm = guard.wrapExports(instance.exports);");
  body = quicken(guardImports(body), constants);
  const stray = /^(import|export)\b.*|\bimport1\b/m.exec(body);
  if (stray) throw changedShape(stray[0]);

  return `${imports.join("\n")}
export ${loading.replace("__wbg_load", "loadAnySource")}
export function instantiate(load, guard) {
${body}
const bind = ({ instance, module }) => {
  __wbg_finalize_init(instance, module);
  return { module, bindings: { ${names.join(", ")} } };
};
const loaded = load(__wbg_get_imports());
return "then" in loaded ? loaded.then(bind) : bind(loaded);
}
`;
}

export const factoryDeclarations = `import type * as bindings from "./counterfoil.js";

export type Bindings = Omit<typeof bindings, "default" | "initSync">;

export function loadAnySource(
  source: Response | BufferSource | WebAssembly.Module,
  imports: WebAssembly.Imports,
): Promise<WebAssembly.WebAssemblyInstantiatedSource>;

type Loaded = WebAssembly.WebAssemblyInstantiatedSource;
type Guard = { wrapExports(links: Record<string, unknown>): Record<string, unknown>; throwIfCrashed(): void };
type Started = { module: WebAssembly.Module; bindings: Bindings };

export function instantiate(load: (imports: WebAssembly.Imports) => Promise<Loaded>, guard: Guard): Promise<Started>;
export function instantiate(load: (imports: WebAssembly.Imports) => Loaded, guard: Guard): Started;
`;

/** Every browser that we support has `encodeInto`. @param {string} glue */
function withoutPolyfill(glue) {
  return replaceOnce(glue, /^if \(!\('encodeInto' in cachedTextEncoder\)\) \{.*?^\}/ms, "");
}

/**
 * Writes the check for a crash, and any `catch`, into each import, where the engine can inline them. One shared
 * wrapper would slow every call from the wasm.
 * @param {string} glue
 */
function guardImports(glue) {
  const [table] = /const import0 = \{\n.*?\n {4}\};/s.exec(glue) ?? [];
  if (!table) throw changedShape("import0");
  const entry =
    /^( {8}\S+: function)(?:\(\) \{ return (handleError)\(function )?(\(.*?\)) \{(.*?\n {8}\})(?:, arguments\); \})?,$/gms;
  const entryCount = table.match(/^ {8}\S+: /gm)?.length ?? 0;
  // Every entry of the table must match, except `__proto__`.
  if (table.match(entry)?.length !== entryCount - 1) throw changedShape("an import");
  const guarded = table.replace(entry, (_, head, catches, parameters, block) => {
    const handler = catches ? "catch (thrown) { handleError(thrown); }" : "";
    return `${head}${parameters} { try {${block} ${handler} finally { guard.throwIfCrashed(); } },`;
  });
  return replaceOnce(
    replaceOnce(glue, table, guarded),
    /^function handleError\(.*?^\}/ms,
    "function handleError(thrown) { wasm.__wbindgen_exn_store(addToExternrefTable0(thrown)); }",
  );
}
