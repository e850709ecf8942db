import type * as bindings from "../generated/counterfoil.js";
import { CounterfoilError } from "./error.js";

export type Wasm = typeof bindings;

/** Where an entry gets its wasm. */
interface Source {
  read(): Promise<bindings.InitInput>;
  /** The globals that `read` uses. */
  needs: string[];
  /** What to try if the wasm does not load. */
  advice: string;
}

const engineNeeds = [
  "WebAssembly",
  "structuredClone",
  "TextDecoder",
  "TextEncoder",
  "AbortController",
  "crypto",
];

/**
 * Gives a function that compiles the wasm once, however many callers ask at the same time.
 * A failure is not remembered, so the next call tries again.
 */
export function createLoader(source: Source): () => Promise<Wasm> {
  let loading: Promise<Wasm> | undefined;
  return () => {
    loading ??= load(source).catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
}

async function load({ read, needs, advice }: Source): Promise<Wasm> {
  const missing = [...engineNeeds, ...needs].filter((name) => !Reflect.get(globalThis, name));
  if (missing.length > 0) {
    const remedy = "Update the browser. Under a test runner, add Node's own to the globals.";
    throw new CounterfoilError("UNSUPPORTED", `There is no ${missing.join(" or ")} here. ${remedy}`);
  }
  try {
    // The bindings use TextDecoder as soon as they run, which must be after the check above.
    // The build inlines them, so no import() is left for a service worker to refuse.
    const wasm = await import("../generated/counterfoil.js");
    await wasm.default({ module_or_path: await read() });
    return wasm;
  } catch (cause) {
    const message = `Counterfoil's WebAssembly could not be loaded (${String(cause)}). ${advice}`;
    throw new CounterfoilError("UNSUPPORTED", message, { cause });
  }
}

export const policyAdvice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
