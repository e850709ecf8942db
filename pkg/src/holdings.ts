// Lets go of what a crashed instance held. src/platform/browser/holdings.rs keeps the list.

import type { Holding } from "../generated/full/counterfoil.js";
import type { CounterfoilError } from "./error.js";

export type Holdings = Set<[kind: Holding, thing: never]>;

export function letGo(holdings: Holdings, kinds: typeof Holding, error: CounterfoilError): void {
  const ways: Record<Holding, (thing: never) => void> = {
    [kinds.Transaction]: abort,
    [kinds.Listener]: ([target, event, callback]: [EventTarget | undefined, string, () => void]) =>
      target?.removeEventListener?.(event, callback),
    [kinds.Timer]: (handle: number) => clearTimeout(handle),
    [kinds.Opening]: abandonOpening,
    [kinds.Closable]: (closable: { close(): void }) => closable.close(),
    [kinds.Lock]: (release: () => void) => release(),
    [kinds.AbortController]: (controller: AbortController) => controller.abort(error),
  };
  for (const [kind, thing] of [...holdings].sort(([a], [b]) => a - b)) {
    try {
      ways[kind](thing);
    } catch (thrown) {
      console.error(thrown);
    }
  }
  holdings.clear();
}

function abort(transaction: IDBTransaction | null): void {
  try {
    transaction?.abort();
  } catch {
    // The transaction has already ended, or has all its requests and is committing.
  }
}

/**
 * Cancels a request to open a database. Left alone, it would create a database with no object store, or
 * keep a connection open.
 */
function abandonOpening(request: IDBOpenDBRequest): void {
  const abandon = (): void => {
    abort(request.transaction);
    request.result?.close();
  };
  request.onupgradeneeded = abandon;
  request.onsuccess = abandon;
  if (request.readyState === "done") abandon();
}
