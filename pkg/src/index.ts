// The default entry. It carries the wasm inside itself, so no bundler has to find or copy a file.

import packedWasm from "../generated/counterfoil_bg.wasm.gz";
import { createApi } from "./handles.js";
import { createLoader, policyAdvice } from "./loader.js";
import { joinStreams } from "./streams.js";
import type { Counterfoil, OpenOptions } from "./types.js";

export { CounterfoilError } from "./error.js";
export type * from "./types.js";

async function unpackWasm(): Promise<BufferSource> {
  // Not fetch() of a data: URL, which a strict Content-Security-Policy forbids.
  const binary = atob(packedWasm);
  const gzipped = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) gzipped[index] = binary.charCodeAt(index);
  const inflating = new Response(gzipped).body?.pipeThrough(new DecompressionStream("gzip"));
  return joinStreams(await new Response(inflating).arrayBuffer());
}

const api = createApi(
  createLoader({
    read: unpackWasm,
    needs: ["DecompressionStream", "Response", "atob"],
    advice: policyAdvice,
  }),
);

/** Opens the store of this name, creating it if need be. Every tab and worker of the origin shares it. */
export const open: (name: string, options?: OpenOptions) => Promise<Counterfoil> = api.open;

/**
 * Deletes a store with all that it holds, unfinished jobs too. With `connection`, it empties the
 * app's "counterfoil" object store instead. Handles still open, in any tab, reject with STORE_LOST.
 */
export const destroy: (name: string, options?: Pick<OpenOptions, "connection">) => Promise<void> =
  api.destroy;
