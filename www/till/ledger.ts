// The live query: all that the page shows of the store.
import type { Job, Page } from "counterfoil";
import { readDay } from "./closing.js";
import type { Receipt, Till, Upload } from "./till.js";

export const ROWS_SHOWN = 30;

export type Ledger = Awaited<ReturnType<typeof readLedger>>;

export async function readLedger(till: Till, search: string) {
  const [receipts, audits, day, waiting, cancelled, paused, { halted }] = await Promise.all([
    search ? findReceipt(till, search) : latestReceipts(till),
    till.receipts.audit(),
    readDay(till),
    listUploads(till, "unfinished"),
    listUploads(till, "cancelled"),
    till.uploads.isPaused(),
    till.db.status(),
  ]);
  return { code: till.code, search, receipts, audits, day, waiting, cancelled, paused, halted };
}

/** By its whole text, or by its number in this till's present year. */
async function findReceipt({ receipts, code }: Till, search: string): Promise<Receipt[]> {
  const isNumber = /^\d{1,15}$/.test(search);
  const found = await receipts.find(isNumber ? { key: { till: code }, number: Number(search) } : search);
  return found ? [found] : [];
}

/** Newest first, and more than are shown if there are. A restore brings those of earlier till codes. */
async function latestReceipts({ receipts }: Till): Promise<Receipt[]> {
  const codes = new Set((await receipts.counters()).map(({ key }) => key.till));
  const pages = await Promise.all(
    [...codes].map((till) => receipts.list({ key: { till }, reverse: true, limit: ROWS_SHOWN + 1 })),
  );
  const latestMs = ({ items }: { items: Receipt[] }) => Number(items[0]?.issuedAt ?? 0);
  return pages.sort((one, other) => latestMs(other) - latestMs(one)).flatMap(({ items }) => items);
}

async function listUploads({ uploads }: Till, state: "unfinished" | "cancelled"): Promise<Job<Upload>[]> {
  const jobs = [];
  let after: string | null = null;
  do {
    const page: Page<Job<Upload>> = await uploads.list({ state, after });
    jobs.push(...page.items);
    after = page.next;
  } while (after);
  return jobs;
}
