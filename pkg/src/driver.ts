// The one way into the wasm. Arguments pass through unread: Rust checks them.

import type { Target } from "../generated/counterfoil.js";
import { CounterfoilError } from "./error.js";
import type { Wasm } from "./loader.js";
import type { ErrorCode } from "./types.js";

/** One instance of the wasm, and the promises that it has yet to settle. */
export class Driver {
  readonly #wasm: Wasm;
  readonly #numbers: Map<string, number>;
  readonly #pending = new Set<(reason: unknown) => void>();

  constructor(wasm: Wasm) {
    this.#wasm = wasm;
    this.#numbers = new Map(wasm.methodNames().map((name: string, number) => [name, number]));
    wasm.setErrorMaker(makeError);
  }

  /** The one on which `open` and `destroy` are called. */
  root(): Remote {
    return new Remote(this, this.#wasm.Target.root());
  }

  callNow<T>(target: Target, method: string, given: unknown[], settle?: Settle): T {
    return this.#wasm.call(target, this.#numbers.get(method) ?? -1, given, settle);
  }

  call<T>(target: Target, method: string, given: unknown[]): Promise<T> {
    return new Promise((resolve, reject) => {
      const settle: Settle = (isFulfilled, value) => {
        this.#pending.delete(reject);
        if (isFulfilled) resolve(value as T);
        else reject(value);
      };
      this.#pending.add(reject);
      try {
        this.callNow(target, method, given, settle);
      } catch (error) {
        settle(false, error);
      }
    });
  }
}

type Settle = (isFulfilled: boolean, value: unknown) => void;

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
    return this.adopt(this.callNow(method, given));
  }

  adopt(target: Target): Remote {
    return new Remote(this.#driver, target);
  }

  /** Rust uses up a target that it gets as an argument, so it gets one of its own. */
  duplicateTarget(): Target {
    return this.#target.duplicate();
  }
}

function makeError(code: ErrorCode, message: string, cause: unknown, isInDoubt: boolean): CounterfoilError {
  const error = new CounterfoilError(code, message, cause === undefined ? undefined : { cause });
  if (isInDoubt) error.mayHaveCommitted = true;
  return error;
}
