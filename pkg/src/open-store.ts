// Keeps an open store working through crashes of the wasm. The wasm checks that the store is still the
// one that was opened: see `reopen` in src/runtime/handle/reopening.rs.

import type { Target } from "../generated/full/counterfoil.js";
import { keepsCrashing, openFailed, restarted } from "./crash-errors.js";
import type { Driver } from "./driver.js";
import { CounterfoilError } from "./error.js";
import type { Loader } from "./loader.js";
import { type Follower, type Origin, type Place, Remote } from "./remote.js";
import { snapshot } from "./snapshot.js";

/** The handle ends at this many crashes within `CRASH_SPAN_MS`, since restarting is then no cure. */
const MOST_CRASHES = 5;
const CRASH_SPAN_MS = 60_000;

export type MakeHandle<Handle> = (store: OpenStore, id: string) => Handle;

export async function openStore<Handle>(
  loader: Loader,
  given: unknown[],
  makeHandle: MakeHandle<Handle>,
): Promise<Handle> {
  const calledAtMs = Date.now();
  const driver = await loader.start();
  let store: OpenStore | undefined;
  const wrap = (target: Target, id: string, identity: unknown): Handle => {
    store = new OpenStore(loader, [driver, target], identity, snapshot(given));
    return makeHandle(store, id);
  };
  const handle = await driver.call<Handle>(driver.root, "open", [wrap, calledAtMs, ...given]);
  store?.outliveCrashes();
  return handle;
}

export class OpenStore implements Origin {
  readonly remote: Remote;
  readonly #loader: Loader;
  /** The store's name, id and latest sign-out, which the wasm checks when it reopens the store. */
  readonly #identity: unknown;
  /** The arguments of `open`. */
  readonly #given: unknown[];
  readonly #followers = new Set<Follower>();
  /** The instance that the store was last opened in. */
  #driver: Driver;
  /** Absent until `open` has resolved. */
  #stopWatching: (() => void) | undefined;
  #crashTimesMs: number[] = [];
  /** Why the handle is closing or has ended. It is then never opened again. */
  #ending: CounterfoilError | undefined;

  constructor(loader: Loader, place: Place, identity: unknown, given: unknown[]) {
    this.#loader = loader;
    this.#driver = place[0];
    this.#identity = identity;
    this.#given = given;
    this.remote = new Remote(this, place, () => this.#reopen());
    this.#hearOfEnd(place);
  }

  get latestDriver(): Driver {
    return this.#loader.latest ?? this.#driver;
  }

  /**
   * Starts reopening the store after crashes. Call this only once `open` has resolved, because after a
   * crash in `onCreate` it is the next `open` that must run `onCreate` again.
   */
  outliveCrashes(): void {
    if (!this.#ending) this.#watch(this.#driver);
  }

  follow(follower: Follower): () => void {
    if (!this.#ending) this.#followers.add(follower);
    return () => this.#followers.delete(follower);
  }

  async close(given: [options?: { everywhere?: unknown } | null]): Promise<void> {
    const { driver } = this.remote;
    if (!driver.hasCrashed) {
      const closing = this.remote.call<void>("db.close", given);
      // A crash inside the call may have come before the wasm said that it was closing.
      if (driver.hasCrashed) this.#ending ??= closed();
      try {
        return await closing;
      } catch (error) {
        if (!driver.hasCrashed) throw error;
      }
    }
    this.#ending ??= closed();
    if (!given[0]?.everywhere) return;
    const running = await this.#loader.restart();
    await running.call(this.#openIn(running), "db.close", given);
  }

  #reopen(): Place {
    const { cause } = this.#driver;
    if (this.#ending) throw this.#ending;
    if (!this.#stopWatching) throw openFailed(cause);
    const driver = this.#loader.restartNow();
    const nowMs = performance.now();
    this.#crashTimesMs = [...this.#crashTimesMs.filter((atMs) => nowMs - atMs < CRASH_SPAN_MS), nowMs];
    if (this.#crashTimesMs.length >= MOST_CRASHES) throw this.#giveUp(cause);
    this.#driver = driver;
    const place: Place = [driver, this.#openIn(driver, restarted(cause))];
    this.#hearOfEnd(place);
    return place;
  }

  #openIn(driver: Driver, report?: CounterfoilError): Target {
    return driver.callNow(driver.root, "reopen", [
      this.#identity,
      report?.message,
      report?.cause,
      ...this.#given,
    ]);
  }

  #hearOfEnd([driver, target]: Place): void {
    const onClosing = (error: CounterfoilError, hasEnded: boolean): void => {
      this.#ending ??= error;
      if (!hasEnded) return;
      this.#followers.clear();
      this.#stopWatching?.();
    };
    driver.callNow(target, "db.onClosing", [onClosing]);
  }

  #watch(driver: Driver): void {
    this.#stopWatching = driver.onCrash(() => void this.#recover());
  }

  async #recover(): Promise<void> {
    let driver: Driver | undefined;
    try {
      driver = await this.#loader.restart();
      this.remote.renew();
      for (const follower of this.#followers) follower.resume();
    } catch (error) {
      // After another crash, the watch below tries again. Any other failure would only recur, so give
      // up.
      if (!driver?.hasCrashed) this.#ending ??= this.#giveUp(error);
    }
    if (this.#ending) this.#endFollowers(this.#ending);
    else this.#watch(driver ?? this.#driver);
  }

  /**
   * Ends the handle and logs why. It always logs, since workers stop for good and there may be no call
   * to reject.
   */
  #giveUp(cause: unknown): CounterfoilError {
    this.#ending = keepsCrashing(cause);
    console.error(this.#ending);
    return this.#ending;
  }

  #endFollowers(error: CounterfoilError): void {
    for (const follower of this.#followers) {
      try {
        follower.end(error);
      } catch (thrown) {
        console.error(thrown);
      }
    }
    this.#followers.clear();
  }
}

function closed(): CounterfoilError {
  return new CounterfoilError("CLOSED", "The store has been closed.");
}
