import type { instantiate } from "../generated/full/factory.js";
import { Driver, type Remote } from "./driver.js";
import { CounterfoilError } from "./error.js";
import { Guard } from "./guard.js";

/** Where an entry gets its wasm. */
export interface Source {
  instantiate: typeof instantiate;
  load(imports: WebAssembly.Imports): Promise<WebAssembly.WebAssemblyInstantiatedSource>;
  /** The globals that `load` uses. */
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
 * Gives a function that starts the wasm once, however many callers ask at the same time, and once
 * more after each crash. A failure is not remembered, so the next call tries again.
 */
export function createLoader(source: Source): () => Promise<Remote> {
  let compiled: WebAssembly.Module | undefined;
  let driver: Driver | undefined;
  let starting: Promise<Driver> | undefined;

  const load: Source["load"] = async (imports) =>
    compiled
      ? { module: compiled, instance: await WebAssembly.instantiate(compiled, imports) }
      : source.load(imports);

  async function start(): Promise<Driver> {
    checkGlobals(source.needs);
    try {
      const guard = new Guard();
      const { module, bindings } = await source.instantiate(load, guard);
      compiled = module;
      if (guard.hasCrashed) throw guard.cause;
      driver = new Driver(bindings, guard);
      return driver;
    } catch (cause) {
      const message = `Counterfoil's WebAssembly could not be loaded (${String(cause)}). ${source.advice}`;
      throw new CounterfoilError("UNSUPPORTED", message, { cause });
    }
  }

  return async () => {
    if (driver && !driver.hasCrashed) return driver.root;
    starting ??= start().finally(() => {
      starting = undefined;
    });
    return (await starting).root;
  };
}

function checkGlobals(needs: string[]): void {
  const missing = [...engineNeeds, ...needs].filter((name) => !Reflect.get(globalThis, name));
  if (missing.length > 0) {
    const remedy = "Update the browser. Under a test runner, add Node's own to the globals.";
    throw new CounterfoilError("UNSUPPORTED", `There is no ${missing.join(" or ")} here. ${remedy}`);
  }
}

export const policyAdvice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
