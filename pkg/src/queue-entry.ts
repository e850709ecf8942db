// The entry without sequences and series. It shares stores with the others.

import packedWasm from "../generated/queue/counterfoil_bg.wasm.gz";
import { instantiate } from "../generated/queue/factory.js";
import { createApi, StoreHandle } from "./handles.js";
import type { Counterfoil, OpenOptions } from "./queue-types.js";
import type { Loose } from "./types/unexported.js";
import { packedSource } from "./unpack.js";

export { CounterfoilError } from "./error.js";
export type * from "./queue-types.js";

const api = createApi<Counterfoil>(
  packedSource(packedWasm, instantiate),
  (store, id) => new StoreHandle(store, id, { withNumbering: false }),
);

/** Opens the store of this name, creating it if need be. Every tab and worker of the origin shares it. */
export const open: (name: string, options?: Loose<OpenOptions>) => Promise<Counterfoil> = api.open;

/**
 * Deletes a store with all that it holds, documents and unfinished jobs too. With `connection`, it
 * empties the app's "counterfoil" object store instead. Handles still open, in any tab,
 * reject with STORE_LOST.
 */
export const destroy: (name: string, options?: Loose<Pick<OpenOptions, "connection">>) => Promise<void> =
  api.destroy;
