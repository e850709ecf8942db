// The entry whose wasm is a file of its own, which browsers compile as it downloads and cache separately.

import { instantiate, loadAnySource } from "../generated/full/factory.js";
import { createApi } from "./handles.js";
import type * as main from "./index.js";
import { checkSendable } from "./kept-by-json.js";
import { policyAdvice } from "./loader.js";
import { NumberingStoreHandle } from "./numbering.js";

export { CounterfoilError } from "./error.js";
export type * from "./types.js";

/** The address of counterfoil.wasm, its bytes, or the compiled module. */
export type WasmSource = string | URL | BufferSource | WebAssembly.Module;

let wasmSource: WasmSource | undefined;

/**
 * Says where counterfoil.wasm is, if it is not beside this module. Call it before the first `open`
 * or `destroy`: once the wasm is loaded, this call has no effect.
 */
export function setWasmSource(source: WasmSource): void {
  wasmSource = source;
}

function isAddress(source: WasmSource): source is string | URL {
  const kinds = [globalThis.URL, globalThis.Request];
  return typeof source === "string" || kinds.some((kind) => kind && source instanceof kind);
}

const api = createApi(
  {
    instantiate,
    async load(imports) {
      const source = wasmSource ?? new URL("./counterfoil.wasm", import.meta.url);
      return loadAnySource(isAddress(source) ? await fetch(source) : source, imports);
    },
    needs: [],
    advice: `Serve counterfoil.wasm beside this script, or give its address to setWasmSource(). ${policyAdvice}`,
  },
  (store, id) => new NumberingStoreHandle(store, id),
  { checkSendable },
);

export const open: typeof main.open = api.open;
export const destroy: typeof main.destroy = api.destroy;
