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
