// Counts a store's records. The count is used only to show progress.

import type { Counterfoil } from "../types.js";

/** Counting walks the keys, so one `count()` of a large store would hold up its writers for seconds. */
const KEYS_AT_ONCE = 5_000;

export async function countRecords(db: Counterfoil, signal: AbortSignal | undefined): Promise<number> {
  let range: IDBKeyRange | null = null;
  for (let count = 0; ; count += KEYS_AT_ONCE) {
    signal?.throwIfAborted();
    const rest: IDBKeyRange | number = await db.transaction(
      (tx) => skip(tx.objectStore("counterfoil"), range),
      {
        timeoutMs: Infinity,
      },
    );
    if (typeof rest === "number") return count + rest;
    range = rest;
  }
}

/** The range that is left after `KEYS_AT_ONCE` keys, or the number of keys if there are no more than that. */
function skip(objects: IDBObjectStore, range: IDBKeyRange | null): Promise<IDBKeyRange | number> {
  return new Promise((resolve) => {
    const request = objects.openKeyCursor(range);
    let hasAdvanced = false;
    request.onsuccess = () => {
      const cursor = request.result;
      if (!cursor) {
        const counting = objects.count(range ?? undefined);
        counting.onsuccess = () => resolve(counting.result);
      } else if (hasAdvanced) resolve(IDBKeyRange.lowerBound(cursor.key));
      else cursor.advance(KEYS_AT_ONCE);
      hasAdvanced = true;
    };
  });
}
