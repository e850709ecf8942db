// The default entry.

import packedWasm from "../generated/full/counterfoil_bg.wasm.gz";
import { instantiate } from "../generated/full/factory.js";
import { createApi } from "./handles.js";
import { checkSendable } from "./kept-by-json.js";
import { NumberingStoreHandle } from "./numbering.js";
import type { Loose } from "./types/unexported.js";
import type { Counterfoil, OpenOptions } from "./types.js";
import { packedSource } from "./unpack.js";

export { CounterfoilError } from "./error.js";
export type * from "./types.js";

const api = createApi(
  packedSource(packedWasm, instantiate),
  (store, id) => new NumberingStoreHandle(store, id),
  { checkSendable },
);

/** Opens the store of this name, creating it if need be. Every tab and worker of the origin shares it. */
export const open: (name: string, options?: Loose<OpenOptions>) => Promise<Counterfoil> = api.open;

/**
 * Deletes a store with all that it holds, unfinished jobs too. With `connection`, it empties the
 * app's "counterfoil" object store instead. Handles still open, in any tab, reject with STORE_LOST.
 */
export const destroy: (name: string, options?: Loose<Pick<OpenOptions, "connection">>) => Promise<void> =
  api.destroy;
