// The live query: all that the page shows of the store.
import { readDays } from "./closing.js";
import type { Receipt, Till } from "./till.js";

export const ROWS_SHOWN = 30;

export type Ledger = Awaited<ReturnType<typeof readLedger>>;

export async function readLedger(till: Till, search: string) {
  const storeId = till.db.id;
  const [latest, found, audits, days, { halted }] = await Promise.all([
    // Device numbers rise, so this is newest first. One more than is shown tells whether there are others.
    till.receipts.list({ reverse: true, limit: ROWS_SHOWN + 1 }),
    search ? findReceipts(till, search) : null,
    till.receipts.audit(),
    readDays(till),
    till.db.status(),
  ]);
  return { storeId, latest: latest.items, found, audits, days, halted };
}

/** By a whole text, or by a number in any year and under any device number that the store has had. */
async function findReceipts({ receipts }: Till, search: string): Promise<Receipt[]> {
  const locators = /^\d{1,15}$/.test(search)
    ? (await receipts.counters()).map(({ key, period }) => ({ key, period, number: Number(search) }))
    : [search];
  const found = await Promise.all(locators.map((which) => receipts.find(which)));
  return found.filter((receipt) => receipt !== null).reverse();
}
