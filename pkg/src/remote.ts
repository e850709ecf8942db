import type { Target } from "../generated/full/counterfoil.js";
import { callNotMade, claimLost } from "./crash-errors.js";
import { type Driver, endings } from "./driver.js";
import type { CounterfoilError } from "./error.js";
import { snapshot } from "./snapshot.js";

/** A target, and the instance of the wasm that it lives in. */
export type Place = [driver: Driver, target: Target];

/**
 * A worker or a subscription. It must be restarted after a crash without waiting for the app's next
 * call.
 */
export interface Follower {
  resume(): void;
  /** Called when the store's handle has ended after a crash, which the wasm can no longer report. */
  end(error: CounterfoilError): void;
}

/** What a remote needs of the store that it was made from. */
export interface Origin {
  /** The instance that was started last, which may have crashed. */
  readonly latestDriver: Driver;
  /** How often a connected store has been wiped. A wipe ends its targets as a crash does. */
  readonly wipes: number;
  /** Gives a function that withdraws the follower. */
  follow(follower: Follower): () => void;
}

/**
 * A handle's link to its target in the wasm. Methods are called by their names in src/api. After a
 * crash or a wipe, the next call makes the target again. It does so synchronously, so that the
 * call's arguments are still read when the call is made.
 */
export class Remote {
  readonly #origin: Origin;
  /** Throws if the target cannot be made now, or ever. */
  readonly #remake: () => Place;
  #driver: Driver;
  #target: Target;
  /** The origin's count of wipes when the target was made. */
  #wipes: number;
  #forClaims: Remote | undefined;

  constructor(origin: Origin, [driver, target]: Place, remake: () => Place) {
    this.#origin = origin;
    this.#driver = driver;
    this.#target = target;
    this.#wipes = origin.wipes;
    this.#remake = remake;
  }

  /** Whether a crash or a wipe has ended the target, which the next call would make again. */
  get hasEnded(): boolean {
    return this.#driver.hasCrashed || this.#wipes !== this.#origin.wipes;
  }

  /** Gives a function that tells whether a crash or a wipe has ended the present target. */
  watchTarget(): () => boolean {
    const [driver, wipes] = [this.#driver, this.#wipes];
    return () => driver.hasCrashed || wipes !== this.#origin.wipes;
  }

  /** The instance that the target was last made in. */
  get driver(): Driver {
    return this.#driver;
  }

  /**
   * The remote that this queue's claims use. It is not made again after a crash, since a crash ends the
   * claims.
   */
  get forClaims(): Remote {
    this.#forClaims ??= this.#mortal(this.#driver, this.#target, claimLost);
    return this.#forClaims;
  }

  call<T>(method: string, given: unknown[]): Promise<T> {
    if (this.hasEnded) return this.#callAfterEnd(method, given);
    return this.#driver.call(this.#target, method, given);
  }

  /** Calls a method that gives no promise. */
  callNow<T>(method: string, given: unknown[]): T {
    if (this.hasEnded && endings.has(method)) return undefined as T;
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
      // Keep the crashed instance's target as a placeholder. The first call on the new remote replaces
      // it.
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
        if (!this.hasEnded) return;
        this.renew();
        resume?.();
      },
      end: (error) => end?.(error),
    });
  }

  /** Makes the target again if a crash or a wipe has ended it. */
  renew(): void {
    if (!this.hasEnded) return;
    [this.#driver, this.#target] = this.#remake();
    this.#wipes = this.#origin.wipes;
    this.#forClaims = undefined;
  }

  /**
   * Copies the target, to pass as an argument to `receiver`, because Rust consumes a target that it is
   * passed.
   */
  duplicateTargetFor(receiver: Remote): Target | undefined {
    this.renew();
    return receiver.#driver === this.#driver ? this.#target.duplicate() : undefined;
  }

  #callAfterEnd<T>(method: string, given: unknown[]): Promise<T> {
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
