/** Opens the store in each tab as `db`, with one handle as `numbers`. */
export async function openNumbering(tabs, store, kind, options) {
  for (const tab of tabs) {
    await tab.run(
      async (store, kind, options) => {
        globalThis.db = await counterfoil.open(store);
        globalThis.numbers = db[kind]("invoices", options);
        globalThis.times = (count, call) =>
          Promise.all(Array.from({ length: count }, (_, index) => call(index)));
        globalThis.outcome = (promise) => promise.catch((error) => `${error.code}: ${error.message}`);
      },
      store,
      kind,
      options,
    );
  }
  return tabs;
}

/** Calls a method of the tab's handle. */
export const call = (tab, method, ...args) =>
  tab.run((method, args) => numbers[method](...args), method, args);

export const oneTo = (last) => Array.from({ length: last }, (_, index) => index + 1);

/** The numbers of a list, or of a list of lists, in order. */
export const ascending = (numbers) => numbers.flat().sort((a, b) => a - b);
