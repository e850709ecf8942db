import type { instantiate } from "../generated/full/factory.js";
import { callNotMade } from "./crash-errors.js";
import { Driver } from "./driver.js";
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

/** Starts an entry's wasm, and starts it again after each crash. */
export class Loader {
  readonly #source: Source;
  #compiled: WebAssembly.Module | undefined;
  #latest: Driver | undefined;
  #starting: Promise<Driver> | undefined;
  /** True from a `restartNow` until the app's script has run to its end. */
  #hasJustRestarted = false;

  constructor(source: Source) {
    this.#source = source;
  }

  get latest(): Driver | undefined {
    return this.#latest;
  }

  /** Callers that ask at the same time share one start. A failure is not remembered, so the next call tries again. */
  async start(): Promise<Driver> {
    if (this.#latest && !this.#latest.hasCrashed) return this.#latest;
    this.#starting ??= this.#load().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  /** The running instance, or a new one in place of one that has crashed. Throws if none can be had without a wait. */
  restartNow(): Driver {
    const [latest, module] = [this.#latest, this.#compiled];
    if (latest && !latest.hasCrashed) return latest;
    // Do not restart twice in one run of the app's script. An endless recursion would otherwise crash a
    // new instance at each level.
    const isCrashingAgain = this.#hasJustRestarted && !latest?.isCrashTold;
    if (!module || latest?.mustStayQuiet || isCrashingAgain) throw callNotMade(latest?.cause);
    try {
      const guard = new Guard();
      const load = (imports: WebAssembly.Imports) => ({
        module,
        instance: new WebAssembly.Instance(module, imports),
      });
      Promise.resolve().then(() => {
        this.#hasJustRestarted = false;
      });
      this.#hasJustRestarted = true;
      this.#latest = new Driver(this.#source.instantiate(load, guard).bindings, guard);
      return this.#latest;
    } catch {
      throw callNotMade(latest?.cause);
    }
  }

  /** Waits until the app may learn of the crash, and then restarts the wasm as `restartNow` does. */
  async restart(): Promise<Driver> {
    await this.#latest?.crashTold();
    try {
      return this.restartNow();
    } catch {
      // Before version 115, Chrome lets a page make a large instance only with a promise.
      return this.start();
    }
  }

  async #load(): Promise<Driver> {
    const [source, compiled] = [this.#source, this.#compiled];
    checkGlobals(source.needs);
    const load: Source["load"] = async (imports) =>
      compiled
        ? { module: compiled, instance: await WebAssembly.instantiate(compiled, imports) }
        : source.load(imports);
    try {
      const guard = new Guard();
      const { module, bindings } = await source.instantiate(load, guard);
      this.#compiled = module;
      // A call may have restarted the wasm meanwhile, and all handles must share one instance.
      if (!this.#latest || this.#latest.hasCrashed) this.#latest = new Driver(bindings, guard);
      return this.#latest;
    } catch (cause) {
      const message = `Counterfoil's WebAssembly could not be loaded (${String(cause)}). ${source.advice}`;
      throw new CounterfoilError("UNSUPPORTED", message, { cause });
    }
  }
}

function checkGlobals(needs: string[]): void {
  const missing = [...engineNeeds, ...needs].filter((name) => !Reflect.get(globalThis, name));
  if (missing.length > 0) {
    const remedy = "Update the browser. Under a test runner, add Node's own to the globals.";
    throw new CounterfoilError("UNSUPPORTED", `There is no ${missing.join(" or ")} here. ${remedy}`);
  }
}

export const policyAdvice = "A Content-Security-Policy must allow 'wasm-unsafe-eval' in script-src.";
