import { CounterfoilError } from "./error.js";
import type { Live } from "./types/unexported.js";
import type { ErrorCode, LiveState } from "./types.js";

/** After this many runs with no lull between them, further ones keep `REST_MS` apart. */
const EAGER_RUNS = 8;
const REST_MS = 200;
const LULL_MS = 1_000;
/**
 * The wait before a query is retried after a temporary failure, since no commit may come to prompt a new
 * run.
 */
const RETRY_MS = 1_000;
const PASSING: unknown[] = ["BUSY", "STORAGE"] satisfies ErrorCode[];
const ENDING: unknown[] = ["CLOSED", "STORE_LOST", "NEWER_FORMAT"] satisfies ErrorCode[];
const LOADING: LiveState<never> = Object.freeze({ value: undefined, error: undefined, loading: true });

/** The only error that the listener gets is the one that ends the handle. */
type Subscribe = (listener: (event: object) => void) => () => void;

const codeOf = (error: unknown): unknown => (error as CounterfoilError | undefined)?.code;

export function createLive<T>(subscribeToStore: Subscribe, query: () => Promise<T>): Live<T> {
  if (typeof query !== "function")
    throw new CounterfoilError("INVALID_ARGUMENT", "query must be a function.");
  const listeners = new Set<() => void>();
  let state: LiveState<T> = LOADING;
  let unfollow: (() => void) | undefined;
  let retryTimer: ReturnType<typeof setTimeout> | undefined;
  /** Counts the calls of `stop`, so that the result of a run that began before one is never shown. */
  let stops = 0;
  /** True from when a run is planned until it has ended. */
  let isBusy = false;
  let isStale = false;
  let streak = 0;
  let endedAtMs = 0;

  function refresh(): void {
    isStale = true;
    if (isBusy || !unfollow) return;
    isBusy = true;
    clearTimeout(retryTimer);
    const restedMs = performance.now() - endedAtMs;
    streak = restedMs < LULL_MS ? streak + 1 : 0;
    if (streak > EAGER_RUNS && restedMs < REST_MS) setTimeout(run, REST_MS - restedMs);
    else Promise.resolve().then(run);
  }

  async function run(): Promise<void> {
    isStale = false;
    const stopsBefore = stops;
    const outcome = unfollow && (await ask());
    isBusy = false;
    endedAtMs = performance.now();
    if (outcome && stops === stopsBefore) {
      if (PASSING.includes(codeOf(outcome.error))) retryTimer = setTimeout(refresh, RETRY_MS);
      show(outcome);
    }
    if (isStale) refresh();
  }

  async function ask(): Promise<LiveState<T>> {
    try {
      return { value: await query(), error: undefined, loading: false };
    } catch (error) {
      return { value: ENDING.includes(codeOf(error)) ? undefined : state.value, error, loading: false };
    }
  }

  function show(next: LiveState<T>): void {
    state = next;
    for (const tell of [...listeners]) if (listeners.has(tell)) tell();
  }

  /**
   * Stops following the store and drops the value, which could otherwise stay on show after its user has
   * signed out.
   */
  function stop(next: LiveState<T>): void {
    unfollow?.();
    unfollow = undefined;
    stops++;
    clearTimeout(retryTimer);
    show(next);
  }

  function hear(event: object): void {
    if ("error" in event) stop({ value: undefined, error: event.error, loading: false });
    else refresh();
  }

  function follow(): void {
    try {
      unfollow = subscribeToStore(hear);
      refresh();
    } catch (error) {
      hear({ error });
    }
  }

  return {
    get: () => state,
    subscribe(listener) {
      const tell = (): void => {
        try {
          listener(state);
        } catch (error) {
          console.error(error);
        }
      };
      if (listeners.size === 0) follow();
      listeners.add(tell);
      tell();
      return () => {
        if (listeners.delete(tell) && listeners.size === 0) stop(LOADING);
      };
    },
  };
}
