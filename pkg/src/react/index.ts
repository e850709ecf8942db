// `counterfoil/react`. It works with a store of any entry, and has no WebAssembly of its own.

import { useEffect, useRef, useState } from "react";
import { CounterfoilError } from "../error.js";
import type { Counterfoil, LiveState } from "../types.js";

type Store = Pick<Counterfoil, "live">;

const LOADING: LiveState<never> = { value: undefined, error: undefined, loading: true };
/**
 * After this many answers in a row that were out of date before they could be shown, `db` or a
 * dependency is taken to be new at every render.
 */
const MOST_UNSHOWN_ANSWERS = 25;

const invalid = (message: string): CounterfoilError => new CounterfoilError("INVALID_ARGUMENT", message);

const isSameList = (one: readonly unknown[], other: readonly unknown[]): boolean =>
  one.length === other.length && one.every((item, index) => Object.is(item, other[index]));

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
  if (typeof query !== "function") throw invalid("query must be a function: call useLive(db, (db) => …).");
  if (!Array.isArray(deps)) throw invalid("deps must be an array.");
  // Each answer is stored with its question (the store and the dependencies), so that no render shows a
  // value that belongs to another user or key. `useMemo` will not do, since it overlooks a change in the
  // number of its dependencies.
  const asked = useRef<{ db: typeof db; query: typeof query; deps: unknown[] } | undefined>(undefined);
  const { current } = asked;
  const question =
    current && current.db === db && isSameList(current.deps, deps) ? current : { db, query, deps: [...deps] };
  const [answer, setAnswer] = useState<{ question: object; state: LiveState<T> }>();
  const unshownAnswers = useRef(0);

  useEffect(() => {
    asked.current = question;
    let isMounted = true;
    let isAnswered = false;
    let unsubscribe: (() => void) | undefined;
    const show = (state: LiveState<T>): void => {
      if (!isMounted || state.loading) return;
      // Count only the first answer to a question. Later ones may go unshown for good reason, as while a
      // parent suspends.
      if (!isAnswered) unshownAnswers.current++;
      isAnswered = true;
      setAnswer({ question, state });
    };
    Promise.resolve(question.db)
      .then((opened) => {
        if (!isMounted || !opened) return;
        if (typeof opened.live !== "function") throw invalid("db must be a store, from open().");
        unsubscribe = opened.live(() => question.query(opened)).subscribe(show);
      })
      .catch((error) => show({ value: undefined, error, loading: false }));
    return () => {
      isMounted = false;
      unsubscribe?.();
    };
  }, [question]);

  if (answer?.question === question) {
    unshownAnswers.current = 0;
    return answer.state;
  }
  if (unshownAnswers.current > MOST_UNSHOWN_ANSWERS) {
    throw invalid("The db or one of the deps of useLive is new at each render. Make it outside the render.");
  }
  return LOADING;
}
