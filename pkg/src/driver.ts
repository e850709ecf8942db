// The one way into the wasm. Arguments pass through unread: Rust checks them.

import type { Target } from "../generated/full/counterfoil.js";
import type { Bindings } from "../generated/full/factory.js";
import { Caller, PendingCalls, type Reply } from "./caller.js";
import { CounterfoilError } from "./error.js";
import type { Guard } from "./guard.js";
import { type Holdings, letGo } from "./holdings.js";
import type { ErrorCode } from "./types.js";

/** The methods that only end something. A crash has done that for them, so they succeed. */
const endings = new Set(["db.close", "db.idle", "unsubscribe", "worker.run", "worker.stop", "claim.dispose"]);

/**
 * Firefox stops a closing tab's script, and may run more of it. Calls fail only after this long, when
 * such a tab has gone, so that its app does not report errors or try a sale again.
 */
const CLOSING_MS = 5_000;

/** One instance of the wasm, and the promises that it has yet to settle. */
export class Driver {
  /** What `open` and `destroy` are called on. */
  readonly root: Remote;
  readonly #wasm: Bindings;
  readonly #guard: Guard;
  readonly #numbers: Map<string, number>;
  readonly #pending = new PendingCalls();
  /** Resolves when callers may learn of a crash. */
  readonly #crashIsTold: Promise<void>;

  constructor(wasm: Bindings, guard: Guard) {
    this.#wasm = wasm;
    this.#guard = guard;
    this.#numbers = new Map(wasm.methodNames().map((name: string, number) => [name, number]));
    this.root = new Remote(this, wasm.Target.root());
    wasm.setErrorMaker(makeError);
    const holdings: Holdings = wasm.holdings();
    this.#crashIsTold = new Promise((resolve) => {
      const tell = (): void => {
        for (const caller of this.#pending.callers()) {
          if (endings.has(caller.method)) caller.settle(true, undefined);
          else caller.settle(false, this.#inDoubt());
        }
        resolve();
      };
      guard.onCrash = () => {
        letGo(holdings, wasm.Holding, this.#closed());
        if (guard.wasStopped) setTimeout(tell, CLOSING_MS);
        else tell();
      };
    });
  }

  get hasCrashed(): boolean {
    return this.#guard.hasCrashed;
  }

  get wasStopped(): boolean {
    return this.#guard.wasStopped;
  }

  callNow<T>(target: Target, method: string, given: unknown[]): T {
    let finish = (): unknown => undefined;
    const resolve = (value: unknown): void => {
      finish = () => value;
    };
    const reject = (error: unknown): void => {
      finish = () => {
        throw error;
      };
    };
    if (!this.hasCrashed) this.#enter(target, given, new Caller(this.#pending, method, resolve, reject));
    if (!this.hasCrashed) return finish() as T;
    if (endings.has(method)) return undefined as T;
    throw this.#closed();
  }

  call<T>(target: Target, method: string, given: unknown[]): Promise<T> {
    const promise = new Promise<T>((resolve, reject) => {
      if (this.hasCrashed)
        return resolve(this.#crashIsTold.then(() => this.callNow<T>(target, method, given)));
      this.#enter(target, given, new Caller(this.#pending, method, resolve as Reply, reject));
    });
    if (this.hasCrashed) this.#guard.reportCrash();
    return promise;
  }

  #enter(target: Target, given: unknown[], caller: Caller): void {
    try {
      this.#wasm.call(target, this.#numbers.get(caller.method) ?? -1, given, given.length, caller);
    } catch (overflow) {
      // The stack had no room to enter the wasm.
      if (!this.hasCrashed) caller.settle(false, overflow);
    }
  }

  #closed(): CounterfoilError {
    return makeError("CLOSED", this.#crashMessage("so this handle has ended"), this.#guard.cause, false);
  }

  /** Nothing that the instance knew can be trusted, so any call under way may have written. */
  #inDoubt(): CounterfoilError {
    return makeError(
      "STORAGE",
      this.#crashMessage("and this call may have committed"),
      this.#guard.cause,
      true,
    );
  }

  #crashMessage(consequence: string): string {
    return `Counterfoil's WebAssembly crashed (${String(this.#guard.cause)}), ${consequence}. Call open again.`;
  }
}

/** The wasm's side of a handle. Methods go by the names that they have in src/api. */
export class Remote {
  readonly #driver: Driver;
  readonly #target: Target;

  constructor(driver: Driver, target: Target) {
    this.#driver = driver;
    this.#target = target;
  }

  call<T>(method: string, given: unknown[]): Promise<T> {
    return this.#driver.call(this.#target, method, given);
  }

  /** For a method that gives no promise. */
  callNow<T>(method: string, given: unknown[]): T {
    return this.#driver.callNow(this.#target, method, given);
  }

  /** For a method that gives a new target at once. */
  create(method: string, given: unknown[]): Remote {
    // A closing tab must see no error, and any target will do for calls that cannot run.
    return this.#driver.wasStopped ? this : this.adopt(this.callNow(method, given));
  }

  adopt(target: Target): Remote {
    return new Remote(this.#driver, target);
  }

  /**
   * Rust uses up a target that it gets as an argument, so it gets one of its own. A target means
   * nothing to another instance than its own.
   */
  duplicateTargetFor(receiver: Remote): Target | undefined {
    return receiver.#driver === this.#driver ? this.#target.duplicate() : undefined;
  }
}

function makeError(code: ErrorCode, message: string, cause: unknown, isInDoubt: boolean): CounterfoilError {
  const error = new CounterfoilError(code, message, cause === undefined ? undefined : { cause });
  if (isInDoubt) error.mayHaveCommitted = true;
  return error;
}
