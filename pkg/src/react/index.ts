// `counterfoil/react`. It works with a store of any entry, and has no WebAssembly of its own.

import { useEffect, useMemo, useState } from "react";
import type { Counterfoil, LiveState } from "../types.js";

type Store = Pick<Counterfoil, "live">;

const LOADING: LiveState<never> = { value: undefined, error: undefined, loading: true };

/** With no store, as on a server, it stays loading. */
export function useLive<T>(
  db: null | undefined,
  query: (db: Counterfoil) => Promise<T>,
  deps?: readonly unknown[],
): LiveState<T>;
/**
 * Runs `query` after mounting and after commits in any tab. When `db` or one of `deps` changes, it
 * starts over as loading. `db` may be a promise, which must be the same one at each render, or
 * undefined, as on a server.
 */
export function useLive<T, Db extends Store = Counterfoil>(
  db: Db | PromiseLike<Db> | null | undefined,
  query: (db: Db) => Promise<T>,
  deps?: readonly unknown[],
): LiveState<T>;
export function useLive<T, Db extends Store>(
  db: Db | PromiseLike<Db> | null | undefined,
  query: (db: Db) => Promise<T>,
  deps: readonly unknown[] = [],
): LiveState<T> {
  // A state names what it answers, so that no render shows one user's or one key's value for another's.
  const question = useMemo(() => ({ db, query }), [db, ...deps]);
  const [answer, setAnswer] = useState<{ question: object; state: LiveState<T> }>();

  useEffect(() => {
    let isMounted = true;
    let unsubscribe: (() => void) | undefined;
    const show = (state: LiveState<T>): void => {
      if (isMounted && !state.loading) setAnswer({ question, state });
    };
    Promise.resolve(question.db)
      .then((opened) => {
        if (isMounted && opened) unsubscribe = opened.live(() => question.query(opened)).subscribe(show);
      })
      .catch((error) => show({ value: undefined, error, loading: false }));
    return () => {
      isMounted = false;
      unsubscribe?.();
    };
  }, [question]);

  return answer?.question === question ? answer.state : LOADING;
}
