// Runs in a page: reaches a store behind the library's back, and makes IndexedDB fail on cue.

/** What each promise gave, or the code of its error. */
export async function outcomes(promises) {
  const settled = await Promise.allSettled(promises);
  return settled.map(({ value, reason }) => (reason ? (reason.code ?? String(reason)) : value));
}

export async function outcome(promise) {
  return (await outcomes([promise]))[0];
}

export function answer(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Runs `change(objectStore)` in a transaction of its own, and gives its result after the commit. */
export async function behindItsBack(store, change) {
  const database = await answer(indexedDB.open(`counterfoil:${store}`));
  try {
    const transaction = database.transaction("counterfoil", "readwrite");
    const ended = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    return (await Promise.all([change(transaction.objectStore("counterfoil")), ended]))[0];
  } finally {
    database.close();
  }
}

/** Every record, as `{ key, stored }`. */
export function records(store) {
  return behindItsBack(store, async (objects) => {
    const [keys, values] = await Promise.all([answer(objects.getAllKeys()), answer(objects.getAll())]);
    return keys.map((key, index) => ({ key, stored: values[index] }));
  });
}

/** Gives a value that is equal for two stores that hold the same bytes and the same plain values. */
export async function fingerprint(store) {
  const text = JSON.stringify(await records(store), (_, value) =>
    value instanceof Uint8Array ? value.join() : value,
  );
  return new Uint8Array(await crypto.subtle.digest("SHA-1", new TextEncoder().encode(text))).join();
}

/** Replaces every record with those of an earlier `records(store)`. */
export function putBack(store, copy) {
  return behindItsBack(store, (objects) => {
    objects.clear();
    for (const { key, stored } of copy) objects.put(stored, key);
  });
}

/** Pushes every other record out of the head, with the counters of the sequence "filler". */
export async function spillHead(db) {
  const filler = db.sequence("filler", { by: ["text"] });
  await Promise.all(
    Array.from({ length: 150 }, (_, index) => filler.next({ text: `${index}`.padEnd(90, "x") })),
  );
}

/** The head's first field, behind its list of stamps, each of two uints. */
export async function storedFormat(store) {
  const bytes = await behindItsBack(store, (objects) => answer(objects.get(["h"])));
  const lastBytes = bytes.filter((byte) => byte < 0x80);
  return lastBytes[1 + 2 * lastBytes[0]];
}

/** Whether an object store or a transaction is that of a rollback mark, which faults leave alone. */
export function isOfMark(subject) {
  return (subject.transaction ?? subject).db.name.startsWith("counterfoil/marks/");
}

/**
 * Lets `replacement(original, self)` stand in for the next call of a method. The ballast's own
 * transaction follows a store's first write unasked, so its `put` is passed over.
 */
function interceptOnce(prototype, method, replacement) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    if (isOfMark(this) || args[1]?.[0] === "b") return original.apply(this, args);
    prototype[method] = original;
    return replacement(() => original.apply(this, args), this);
  };
}

/** As `interceptOnce`, for the next transaction that writes and then commits. */
export function atNextCommit(replacement) {
  interceptOnce(IDBObjectStore.prototype, "put", (put) => {
    interceptOnce(IDBTransaction.prototype, "commit", replacement);
    return put();
  });
}

/** Hides how `transaction` ends from the library. Settles when it has ended. */
function silence(transaction) {
  return new Promise((resolve) => {
    const hide = (event) => {
      if (event.target !== transaction) return;
      event.stopPropagation();
      resolve();
    };
    transaction.db.addEventListener("complete", hide, true);
    transaction.db.addEventListener("abort", hide, true);
  });
}

/** Holds back the `complete` event of the next commit. Gives a function that delivers it. */
export function delayCompletion() {
  return new Promise((resolve) =>
    atNextCommit((commit, transaction) => {
      const hide = (event) => {
        if (event.target !== transaction || !event.isTrusted) return;
        event.stopPropagation();
        resolve(() => transaction.dispatchEvent(new Event("complete")));
      };
      transaction.db.addEventListener("complete", hide, true);
      commit();
    }),
  );
}

/** Imitates a browser that has lost a connection, since no browser does that on demand. */
export function dropConnection(database) {
  database.close();
  database.dispatchEvent(new Event("close"));
}

export function loseConnectionAtNextRead() {
  interceptOnce(IDBObjectStore.prototype, "get", (get, { transaction }) => {
    queueMicrotask(() => {
      transaction.abort();
      dropConnection(transaction.db);
    });
    return get();
  });
}

/**
 * Loses the connection once the next commit has been sent, so that its outcome is never reported.
 * `meanwhile` runs before the loss is reported. As in Safari, the transaction's requests then show an error.
 */
export function loseConnectionAtNextCommit({ lands, meanwhile = () => {} }) {
  interceptOnce(IDBObjectStore.prototype, "put", (put) => {
    const request = put();
    interceptOnce(IDBTransaction.prototype, "commit", (commit, transaction) => {
      silence(transaction).then(async () => {
        await meanwhile();
        Object.defineProperty(request, "error", { value: lostConnection() });
        dropConnection(transaction.db);
      });
      if (lands) commit();
      else transaction.abort();
    });
    return request;
  });
}

/** Fails every later request of the connection that reads next, which never says that it closed. */
export function breakConnectionQuietly() {
  const { get } = IDBObjectStore.prototype;
  let broken;
  IDBObjectStore.prototype.get = function (key) {
    if (!isOfMark(this)) broken ??= this.transaction.db;
    const request = get.call(this, key);
    if (this.transaction.db === broken) Object.defineProperty(request, "error", { value: lostConnection() });
    return request;
  };
}

/** Fails the next read of a record of this kind, as Chromium does when a large value's file is gone. */
export function failNextReadOf(kind, name = "NotReadableError") {
  const { get } = IDBObjectStore.prototype;
  IDBObjectStore.prototype.get = function (key) {
    const request = get.call(this, key);
    if (key[0] !== kind) return request;
    IDBObjectStore.prototype.get = get;
    const value = new DOMException("Failed to read large IndexedDB value", name);
    return Object.defineProperty(request, "error", { value });
  };
}

function lostConnection() {
  return new DOMException("Connection to Indexed Database server lost.", "UnknownError");
}

/** Bytes that no browser can compress. */
export function noise(length) {
  const bytes = new Uint8Array(length);
  for (let start = 0; start < length; start += 65_536)
    crypto.getRandomValues(bytes.subarray(start, start + 65_536));
  return bytes;
}

/** Calls `write` until even small data is refused. Gives how many fitted. */
export async function fill(write) {
  let count = 0;
  // A refusal makes Firefox tidy its files, after which more fits.
  for (const length of [100_000, 100_000, 100_000, 3_000]) {
    try {
      for (; ; count++) await write(noise(length));
    } catch (error) {
      if (error.code !== "QUOTA_EXCEEDED") throw error;
    }
  }
  return count;
}
