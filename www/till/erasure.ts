// Tells the cashier when the browser has erased the store. `connect` carries on by itself, as a new device.
import type { Ledger } from "./ledger.js";
import { notify } from "./notices.js";
import { STORE_NAME } from "./stores.js";
import { entryCount, money } from "./words.js";

const STORAGE_KEY = `${STORE_NAME} last seen`;

/** What the page last saw of the store. It is kept in memory too, since the browser may erase both at once. */
let lastSeen: { storeId: string; unsent: number; receipts: string[] } | null = JSON.parse(
  localStorage.getItem(STORAGE_KEY) ?? "null",
);

/** Returns true, and puts up a notice, if `storeId` is not the store that was seen last. */
export function noticeErasure(storeId: string): boolean {
  if (!lastSeen || lastSeen.storeId === storeId) return false;
  const { unsent, receipts } = lastSeen;
  const loss =
    unsent > 0
      ? `Head office had not confirmed its last ${entryCount(unsent)}. Note down these latest receipts, and check them there.`
      : "Head office had confirmed every sale.";
  notify("erasure", {
    tone: "danger",
    title: "The browser has erased this till's data",
    text: `${loss} The till takes a new number from head office, so no receipt repeats. If you have a backup, restore it before the next sale.`,
    items: receipts,
  });
  forgetStore();
  return true;
}

export function rememberStore({ storeId, latest }: Ledger, unsent: number): void {
  const receipts = latest.slice(0, unsent).map(({ text, data }) => `${text}, ${money(data.totalCents)}`);
  lastSeen = { storeId, unsent, receipts };
  localStorage.setItem(STORAGE_KEY, JSON.stringify(lastSeen));
}

export function forgetStore(): void {
  lastSeen = null;
  localStorage.removeItem(STORAGE_KEY);
}
