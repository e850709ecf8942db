// Keeps an open store working through crashes of the wasm. The wasm checks that the store is still the
// one that was opened: see `reopen` in src/runtime/handle/reopening.rs. A connected store
// also outlives a wipe, after which it opens whatever store has its name.

import type { Target } from "../generated/full/counterfoil.js";
import { keepsCrashing, openFailed, restarted } from "./crash-errors.js";
import type { Driver } from "./driver.js";
import { CounterfoilError } from "./error.js";
import type { Host } from "./host.js";
import type { Loader } from "./loader.js";
import { type Follower, type Origin, type Place, Remote } from "./remote.js";
import { snapshot } from "./snapshot.js";

/** The handle ends at this many crashes within `CRASH_SPAN_MS`, since restarting is then no cure. */
const MOST_CRASHES = 5;
const CRASH_SPAN_MS = 60_000;
/**
 * How long workers and subscriptions wait after a wipe, so that whatever is deleting the store can finish.
 * It doubles with each wipe that follows closely, in case the store can never be opened again.
 */
const FIRST_WIPE_PAUSE_MS = 250;
const LONGEST_WIPE_PAUSE_MS = 30_000;

/** The database's name, the store's id and its latest sign-out. After a wipe only the first is known. */
type Identity = [name: string, ...rest: string[]];

export type MakeHandle<Handle> = (store: OpenStore, id: string) => Handle;

export async function openStore<Handle>(
  loader: Loader,
  given: unknown[],
  makeHandle: MakeHandle<Handle>,
  host: Host,
): Promise<[Handle, Remote]> {
  const calledAtMs = Date.now();
  const driver = await loader.start();
  let store: OpenStore | undefined;
  const wrap = (target: Target, id: string, identity: Identity): Handle => {
    store = new OpenStore(loader, [driver, target], identity, [host, ...snapshot(given)]);
    return makeHandle(store, id);
  };
  const handle = await driver.call<Handle>(driver.root, "open", [wrap, calledAtMs, host, ...given]);
  const opened = store as unknown as OpenStore;
  opened.outliveCrashes();
  return [handle, opened.remote];
}

export class OpenStore implements Origin {
  readonly remote: Remote;
  wipes = 0;
  readonly #loader: Loader;
  /** What the wasm checks when it reopens the store. */
  #identity: Identity;
  /** The host, and the arguments of `open`. */
  readonly #given: [Host, ...unknown[]];
  readonly #followers = new Set<Follower>();
  /** The instance that the store was last opened in. */
  #driver: Driver;
  /** Absent until `open` has resolved. */
  #stopWatching: (() => void) | undefined;
  #crashTimesMs: number[] = [];
  #wipePauseMs = FIRST_WIPE_PAUSE_MS;
  #wipeTimer: ReturnType<typeof setTimeout> | undefined;
  /** Why the handle is closing or has ended. It is then never opened again. */
  #ending: CounterfoilError | undefined;

  constructor(loader: Loader, place: Place, identity: Identity, given: [Host, ...unknown[]]) {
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

  /** Whether `error` tells of a wipe, and the handle goes on after it. */
  willOutlive(error: unknown): boolean {
    const isWipe = (error as CounterfoilError | undefined)?.code === "STORE_LOST";
    return isWipe && !!this.#given[0].office && !!this.#stopWatching && !this.#ending;
  }

  async close(given: [options?: { everywhere?: unknown } | null]): Promise<void> {
    const { driver } = this.remote;
    if (!driver.hasCrashed && this.remote.hasEnded && !given[0]?.everywhere) return this.#closeWiped();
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

  /** Opening the successor only to close it would bring back a store that the app has just destroyed. */
  #closeWiped(): void {
    this.#ending ??= closed();
    clearTimeout(this.#wipeTimer);
    this.#stopWatching?.();
    this.#endFollowers(this.#ending);
  }

  #reopen(): Place {
    const { cause } = this.#driver;
    if (this.#ending) throw this.#ending;
    if (!this.#stopWatching) throw openFailed(cause);
    const driver = this.#loader.restartNow();
    const { hasCrashed } = this.#driver;
    if (hasCrashed) this.#countCrash(cause);
    this.#driver = driver;
    const place: Place = [driver, this.#openIn(driver, hasCrashed ? restarted(cause) : undefined)];
    this.#hearOfEnd(place);
    if (this.#identity.length === 1) this.#learnIdentity(place);
    return place;
  }

  #countCrash(cause: unknown): void {
    const nowMs = performance.now();
    this.#crashTimesMs = [...this.#crashTimesMs.filter((atMs) => nowMs - atMs < CRASH_SPAN_MS), nowMs];
    if (this.#crashTimesMs.length >= MOST_CRASHES) throw this.#giveUp(cause);
  }

  /** A failure needs no handling here, since it ends the new handle, and `#hearOfEnd` then hears of that. */
  #learnIdentity([driver, target]: Place): void {
    const { wipes } = this;
    const learn = (identity: Identity): void => {
      if (wipes !== this.wipes) return;
      this.#identity = identity;
      this.#wipePauseMs = FIRST_WIPE_PAUSE_MS;
    };
    driver.call<Identity>(target, "db.identity", []).then(learn, () => {});
  }

  #noteWipe(): void {
    this.wipes++;
    this.#identity = [this.#identity[0]];
    clearTimeout(this.#wipeTimer);
    this.#wipeTimer = setTimeout(() => {
      // After a crash, `#recover` resumes the followers.
      if (!this.#ending && !this.#driver.hasCrashed) this.#resume();
    }, this.#wipePauseMs);
    this.#wipePauseMs = Math.min(2 * this.#wipePauseMs, LONGEST_WIPE_PAUSE_MS);
  }

  #resume(): void {
    this.remote.renew();
    for (const follower of this.#followers) follower.resume();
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
      if (this.willOutlive(error)) {
        if (!hasEnded) this.#noteWipe();
        return;
      }
      this.#ending ??= error;
      if (!hasEnded) return;
      clearTimeout(this.#wipeTimer);
      this.#given[0].office?.end(error);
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
      this.#resume();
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
