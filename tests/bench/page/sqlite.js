// The page's side of the SQLite peer.

import { value } from "./measure.js";

/** With `isGrouped`, the sales that are made during a commit share the next, as few apps arrange. */
export async function sqliteShop(name, { isGrouped } = {}) {
  const worker = new Worker(new URL("sqlite-worker.js", import.meta.url), { type: "module", name });
  const unanswered = [];
  worker.onmessage = () => unanswered.shift().resolve();
  worker.onerror = ({ message }) => unanswered.shift().reject(new Error(message));
  const store = (sales) =>
    new Promise((resolve, reject) => {
      unanswered.push({ resolve, reject });
      worker.postMessage(sales);
    });

  let previous = store([]);
  await previous;
  let gathering;
  function storeWithOthers(sale) {
    if (!gathering) {
      const sales = [];
      previous = previous.then(() => {
        gathering = undefined;
        return store(sales);
      });
      gathering = sales;
    }
    gathering.push(sale);
    return previous;
  }
  return {
    sell() {
      const sale = { ref: crypto.randomUUID(), data: value() };
      return isGrouped ? storeWithOthers(sale) : store([sale]);
    },
    close: () => worker.terminate(),
  };
}
