import { CounterfoilError } from "./error.js";
import type { Live } from "./types/unexported.js";
import type { ErrorCode, LiveState } from "./types.js";

/** After this many runs with no lull between them, further ones keep `REST_MS` apart. */
const EAGER_RUNS = 8;
const REST_MS = 200;
const LULL_MS = 1_000;
/** No commit need follow a failure that may pass, so the query is tried again after this long. */
const RETRY_MS = 1_000;
const PASSING: unknown[] = ["BUSY", "STORAGE"] satisfies ErrorCode[];
const ENDING: unknown[] = ["CLOSED", "STORE_LOST", "NEWER_FORMAT"] satisfies ErrorCode[];

type Subscribe = (listener: (event: object) => void) => () => void;

const codeOf = (error: unknown): unknown => (error as CounterfoilError | undefined)?.code;

export function createLive<T>(subscribeToStore: Subscribe, query: () => Promise<T>): Live<T> {
  if (typeof query !== "function")
    throw new CounterfoilError("INVALID_ARGUMENT", "query must be a function.");
  const listeners = new Set<() => void>();
  let state: LiveState<T> = { value: undefined, error: undefined, loading: true };
  let unfollow: (() => void) | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;
  /** From when a run is planned until it has ended. */
  let isBusy = false;
  let isStale = false;
  let streak = 0;
  let endedAtMs = 0;

  function refresh(): void {
    isStale = true;
    if (isBusy || !unfollow) return;
    isBusy = true;
    clearTimeout(timer);
    const restedMs = performance.now() - endedAtMs;
    streak = restedMs < LULL_MS ? streak + 1 : 0;
    if (streak > EAGER_RUNS && restedMs < REST_MS) setTimeout(run, REST_MS - restedMs);
    else Promise.resolve().then(run);
  }

  async function run(): Promise<void> {
    isStale = false;
    try {
      state = { value: await query(), error: undefined, loading: false };
    } catch (error) {
      // What a signed-out or wiped store held must not stay on show.
      state = { value: ENDING.includes(codeOf(error)) ? undefined : state.value, error, loading: false };
      if (PASSING.includes(codeOf(error))) timer = setTimeout(refresh, RETRY_MS);
    }
    isBusy = false;
    endedAtMs = performance.now();
    for (const tell of [...listeners]) if (listeners.has(tell)) tell();
    if (isStale) refresh();
  }

  function follow(): void {
    if (unfollow) return;
    unfollow = subscribeToStore((event) => {
      // A query may itself cause other errors to be reported, and would then never stop.
      if (!("error" in event) || ENDING.includes(codeOf(event.error))) refresh();
    });
    refresh();
  }

  follow();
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
      follow();
      listeners.add(tell);
      tell();
      return () => {
        if (!listeners.delete(tell) || listeners.size > 0) return;
        unfollow?.();
        unfollow = undefined;
      };
    },
  };
}
