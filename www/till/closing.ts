import type { Closing, Till } from "./till.js";

const DAY_MS = 86_400_000;

/** Seals the day, links its totals and queues their upload, in one commit. */
export async function closeDay(till: Till, day: string, confirmDate: boolean): Promise<void> {
  const { db, receipts, journal, enqueue } = till;
  const key = { till: till.code };
  for (let isClosed = false; !isClosed; ) {
    // Totals cannot be read in a transaction. Every sale and void is a link, so the head vouches for them.
    const seen = await journal.head(key);
    const closing = await totalsOf(till, day);
    isClosed = await db.transaction(async (tx) => {
      if ((await journal.head(key, { tx }))?.seq !== seen?.seq) return false;
      await receipts.seal({ through: day, key, confirmDate, tx });
      // A repeat adds nothing, unless the day was reopened and has changed.
      await journal.append(key, closing, { ref: JSON.stringify(closing), enqueue, tx });
      return true;
    });
  }
}

export function reopenDay({ receipts, code }: Till, day: string): Promise<void> {
  return receipts.unseal({ from: day, key: { till: code }, reason: "Reopened at the till" });
}

/** The earliest day with sales that is still open. Failing that, the totals of the last that was closed. */
export async function readDay(till: Till): Promise<{ open?: string; closed?: Closing }> {
  const key = { till: till.code };
  const sealed = await till.receipts.sealedThrough(key);
  const from = sealed ? new Date(Date.parse(sealed) + DAY_MS).toISOString().slice(0, 10) : undefined;
  const [first] = (await till.receipts.list({ key, from, limit: 1 })).items;
  if (first) return { open: first.date };
  return sealed ? { closed: await totalsOf(till, sealed) } : {};
}

async function totalsOf({ receipts, code }: Till, day: string): Promise<Closing> {
  const closing = { day, totalCents: 0, count: 0, voided: 0 };
  for await (const { data, voided } of receipts.iterate({ key: { till: code }, from: day, to: day })) {
    closing.count++;
    if (voided) closing.voided++;
    else closing.totalCents += data.totalCents;
  }
  return closing;
}
