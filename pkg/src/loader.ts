import initialise, { type InitInput } from "../generated/counterfoil.js";
import { CounterfoilError } from "./error.js";

/**
 * Gives a function that compiles the wasm once, however many callers ask at the same time.
 * A failure is not remembered, so the next call tries again.
 */
export function createLoader(source: () => Promise<InitInput>, advice: string): () => Promise<unknown> {
  let loading: Promise<unknown> | undefined;
  return () => {
    loading ??= source()
      .then((module_or_path) => initialise({ module_or_path }))
      .catch((cause: unknown) => {
        loading = undefined;
        const message = `Counterfoil's WebAssembly could not be loaded (${String(cause)}). ${advice}`;
        throw new CounterfoilError("UNSUPPORTED", message, { cause });
      });
    return loading;
  };
}

export const policyAdvice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
