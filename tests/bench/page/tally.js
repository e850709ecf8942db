// Counts what this page asks of IndexedDB. Counts do not depend on how busy the machine is.

import { isOfMark } from "/support/faults.js";

const METHODS = [
  [IDBObjectStore, ["get", "getKey", "getAll", "getAllKeys", "count", "openCursor", "openKeyCursor"]],
  [IDBObjectStore, ["put", "add", "delete", "clear"]],
  [IDBCursor, ["continue", "advance"]],
];

const counts = { requests: 0, records: 0 };

function countRecords({ target: { result } }) {
  counts.records += result.length;
}

for (const [{ prototype }, names] of METHODS) {
  for (const name of names) {
    const original = prototype[name];
    prototype[name] = function (...given) {
      const request = original.apply(this, given);
      // The rollback mark has a database of its own, and is saved on a timer and not by any one call.
      if (isOfMark(this.source ?? this)) return request;
      counts.requests++;
      if (name === "getAll") request.addEventListener("success", countRecords);
      else counts.records++;
      return request;
    };
  }
}

/** Gives the task's time, its requests, and the records that they read or wrote. */
export async function tally(task) {
  const [before, start] = [{ ...counts }, performance.now()];
  await task();
  const ms = performance.now() - start;
  return { ms, requests: counts.requests - before.requests, records: counts.records - before.records };
}
