// What the tests of faults share on Node's side.

/** Opens `store` as `db` in a tab or worker, beside page/faults.js as `faults`. Gives the context back. */
export async function openIn(context, store, options = {}) {
  await context.run(
    async (store, options) => {
      globalThis.faults = await import("/support/faults.js");
      globalThis.store = store;
      globalThis.db = await counterfoil.open(store, options);
    },
    store,
    options,
  );
  return context;
}

/** Runs in a tab. Gives the names of the databases that hold stores, without those that hold their marks. */
export async function storeDatabases() {
  // WebKit lists a database whose creation was aborted, with the version 0.
  const names = (await indexedDB.databases()).filter(({ version }) => version > 0).map(({ name }) => name);
  return names.filter((name) => name.startsWith("counterfoil:"));
}

/**
 * Runs in a tab. Deletes a store, and again as soon as it is being reopened. A `destroy` can strike twice
 * like this, since it empties the store and then deletes it.
 */
export function wipeTwice(storeName = store) {
  const name = `counterfoil:${storeName}`;
  const { open } = IDBFactory.prototype;
  IDBFactory.prototype.open = function (...args) {
    const request = open.apply(this, args);
    if (args[0] === name) {
      IDBFactory.prototype.open = open;
      indexedDB.deleteDatabase(name);
    }
    return request;
  };
  indexedDB.deleteDatabase(name);
}
