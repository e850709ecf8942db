import type { Target } from "../generated/full/counterfoil.js";
import { callNotMade, claimLost } from "./crash-errors.js";
import { type Driver, endings } from "./driver.js";
import type { CounterfoilError } from "./error.js";
import { snapshot } from "./snapshot.js";

/** A target, and the instance of the wasm that it lives in. */
export type Place = [driver: Driver, target: Target];

/** A worker or a subscription, which must go on after a crash though no call asks for it. */
export interface Follower {
  resume(): void;
  /** The store's handle has ended, and the wasm can no longer say so. */
  end(error: CounterfoilError): void;
}

/** What a remote needs of the store that it was made from. */
export interface Origin {
  /** The instance that was started last, which may have crashed. */
  readonly latestDriver: Driver;
  /** Gives a function that withdraws the follower. */
  follow(follower: Follower): () => void;
}

/**
 * The wasm's side of a handle. Methods go by the names that they have in src/api. After a crash, the
 * next call makes the target again in a new instance, with no wait, so that its arguments are read
 * at once as always.
 */
export class Remote {
  readonly #origin: Origin;
  /** Throws if the target cannot be made now, or ever. */
  readonly #remake: () => Place;
  #driver: Driver;
  #target: Target;
  #forClaims: Remote | undefined;

  constructor(origin: Origin, [driver, target]: Place, remake: () => Place) {
    this.#origin = origin;
    this.#driver = driver;
    this.#target = target;
    this.#remake = remake;
  }

  /** The instance that the target was last made in. */
  get driver(): Driver {
    return this.#driver;
  }

  /** A queue's remote for its claims, which a crash ends. */
  get forClaims(): Remote {
    this.#forClaims ??= this.#mortal(this.#driver, this.#target, claimLost);
    return this.#forClaims;
  }

  call<T>(method: string, given: unknown[]): Promise<T> {
    if (this.#driver.hasCrashed) return this.#callAfterCrash(method, given);
    return this.#driver.call(this.#target, method, given);
  }

  /** Calls a method that gives no promise. */
  callNow<T>(method: string, given: unknown[]): T {
    if (this.#driver.hasCrashed && endings.has(method)) return undefined as T;
    this.renew();
    return this.#driver.callNow(this.#target, method, given);
  }

  /** Calls a method that gives a new target at once. */
  create(method: string, given: unknown[]): Remote {
    const make = (values: unknown[]): Place => {
      const target = this.callNow<Target>(method, values);
      return [this.#driver, target];
    };
    let place: Place;
    try {
      place = make(given);
    } catch (error) {
      if (!this.#origin.latestDriver.mustStayQuiet) throw error;
      // Any target of a crashed instance will do, since the first call replaces it.
      place = [this.#driver, this.#target];
    }
    const kept = snapshot(given);
    return new Remote(this.#origin, place, () => make(kept));
  }

  /** Wraps a target that a call gave, such as a backup's position. A crash ends it. */
  adopt(target: Target): Remote {
    if (!this.#driver.owns(target)) throw callNotMade("a moment ago");
    return this.#mortal(this.#driver, target, callNotMade);
  }

  /** Has the target made again after each crash, and then calls `resume`. Gives a function that stops that. */
  follow({ resume, end }: Partial<Follower>): () => void {
    return this.#origin.follow({
      resume: () => {
        if (!this.#driver.hasCrashed) return;
        this.renew();
        resume?.();
      },
      end: (error) => end?.(error),
    });
  }

  /** Makes the target again if its instance has crashed. */
  renew(): void {
    if (!this.#driver.hasCrashed) return;
    [this.#driver, this.#target] = this.#remake();
    this.#forClaims = undefined;
  }

  /** Rust uses up a target that it gets as an argument, so it gets one of its own. */
  duplicateTargetFor(receiver: Remote): Target | undefined {
    this.renew();
    return receiver.#driver === this.#driver ? this.#target.duplicate() : undefined;
  }

  #callAfterCrash<T>(method: string, given: unknown[]): Promise<T> {
    if (endings.has(method)) return Promise.resolve(undefined as T);
    try {
      this.renew();
    } catch (error) {
      return this.#origin.latestDriver.crashTold().then(() => Promise.reject(error));
    }
    return this.#driver.call(this.#target, method, given);
  }

  #mortal(driver: Driver, target: Target, errorOf: (cause: unknown) => Error): Remote {
    return new Remote(this.#origin, [driver, target], () => {
      throw errorOf(driver.cause);
    });
  }
}
