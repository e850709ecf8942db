// The one way into the wasm. Arguments pass through unread: Rust checks them.

import type { Target } from "../generated/full/counterfoil.js";
import type { Bindings } from "../generated/full/factory.js";
import { Caller, PendingCalls, type Reply } from "./caller.js";
import { callInDoubt, callNotMade, claimLost } from "./crash-errors.js";
import { CounterfoilError } from "./error.js";
import type { Guard } from "./guard.js";
import { type Holdings, letGo } from "./holdings.js";
import type { ErrorCode } from "./types.js";

/**
 * The methods that end something, or wait for it to end. They succeed after a crash, which has ended it.
 */
export const endings: Set<string> = new Set(["unsubscribe", "worker.run", "worker.stop", "claim.dispose"]);

/**
 * How long to wait before failing calls after the browser stopped a script inside the wasm. Firefox does
 * that in a closing tab, and may then run more of the script. By this time such a tab has gone, so its
 * app does not report errors or try a sale again.
 */
const CLOSING_MS = 5_000;

/** One instance of the wasm, and the promises that it has yet to settle. */
export class Driver {
  /** The target of `open`, `reopen` and `destroy`. */
  readonly root: Target;
  readonly #wasm: Bindings;
  readonly #guard: Guard;
  readonly #numbers: Map<string, number>;
  readonly #pending = new PendingCalls();
  readonly #watchers = new Set<() => void>();
  #isCrashTold = false;

  constructor(wasm: Bindings, guard: Guard) {
    this.#wasm = wasm;
    this.#guard = guard;
    guard.throwIfCrashed();
    this.#numbers = new Map(wasm.methodNames().map((name: string, number) => [name, number]));
    this.root = wasm.Target.root();
    wasm.setErrorMaker(makeError);
    const holdings: Holdings = wasm.holdings();
    guard.throwIfCrashed();
    guard.onCrash = () => {
      letGo(holdings, wasm.Holding, claimLost(guard.cause));
      if (guard.wasStopped) setTimeout(() => this.#tellCrash(), CLOSING_MS);
      else this.#tellCrash();
    };
  }

  get hasCrashed(): boolean {
    return this.#guard.hasCrashed;
  }

  get cause(): unknown {
    return this.#guard.cause;
  }

  get isCrashTold(): boolean {
    return this.#isCrashTold;
  }

  /** Whether the instance crashed in a tab that may be closing, so that the app must see no error yet. */
  get mustStayQuiet(): boolean {
    return this.#guard.wasStopped && !this.#isCrashTold;
  }

  /** A target means nothing to any instance but the one that made it. */
  owns(target: Target): boolean {
    return target instanceof this.#wasm.Target;
  }

  /** Calls `watcher` once callers may learn of a crash. Gives a function that withdraws it. */
  onCrash(watcher: () => void): () => void {
    if (this.#isCrashTold) watcher();
    else this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }

  /** Resolves at once if the instance is running, and otherwise when callers may learn of its crash. */
  async crashTold(): Promise<void> {
    if (!this.hasCrashed) return;
    this.#guard.reportCrash();
    await new Promise<void>((resolve) => this.onCrash(resolve));
  }

  /** Calls a method that gives no promise. The instance must be running. */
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
    this.#enter(target, given, new Caller(this.#pending, method, resolve, reject));
    if (!this.hasCrashed) return finish() as T;
    if (endings.has(method)) return undefined as T;
    throw callNotMade(this.cause);
  }

  call<T>(target: Target, method: string, given: unknown[]): Promise<T> {
    const promise = new Promise<T>((resolve, reject) => {
      if (this.#isCrashTold) reject(callNotMade(this.cause));
      else this.#enter(target, given, new Caller(this.#pending, method, resolve as Reply, reject));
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

  #tellCrash(): void {
    this.#isCrashTold = true;
    for (const caller of this.#pending.callers()) {
      if (endings.has(caller.method)) caller.settle(true, undefined);
      else caller.settle(false, callInDoubt(this.cause));
    }
    for (const watcher of this.#watchers) watcher();
    this.#watchers.clear();
  }
}

function makeError(code: ErrorCode, message: string, cause: unknown, isInDoubt: boolean): CounterfoilError {
  const error = new CounterfoilError(code, message, cause === undefined ? undefined : { cause });
  if (isInDoubt) error.mayHaveCommitted = true;
  return error;
}
