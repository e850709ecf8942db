import { policyAdvice, type Source } from "./loader.js";

/** Loads a wasm that the entry carries as base64 of its gzip, so that no bundler has to find or copy a file. */
export function packedSource(packedWasm: string, instantiate: Source["instantiate"]): Source {
  return {
    instantiate,
    load: async (imports) => WebAssembly.instantiate(await unpack(packedWasm), imports),
    needs: ["DecompressionStream", "Response", "atob"],
    advice: policyAdvice,
  };
}

async function unpack(packedWasm: string): Promise<BufferSource> {
  // Fetching a data: URL would be shorter, but a strict Content-Security-Policy forbids it.
  const binary = atob(packedWasm);
  const gzipped = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) gzipped[index] = binary.charCodeAt(index);
  const inflating = new Response(gzipped).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(inflating).arrayBuffer();
}
