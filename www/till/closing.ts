import type { Till } from "./till.js";

const DAY_MS = 86_400_000;

export type Days = Awaited<ReturnType<typeof readDays>>;

/**
 * Numbers the day's Z report, links it and seals the day, in one commit. It covers every sale in the
 * store, also those that a restore brought from an earlier device number.
 */
export function closeDay({ closings, receipts }: Till, { open, latest }: Days, confirmDate: boolean) {
  return closings.issueClosing(
    {},
    {
      of: [receipts],
      amounts: ({ data }) => ({ totalCents: data.totalCents }),
      through: open,
      // Two presses that saw the same state, in one tab or in two, make one report.
      ref: `${open} after ${latest?.text ?? "none"}`,
      confirmDate,
    },
  );
}

export function reopenFrom({ receipts }: Till, day: string): Promise<void> {
  return receipts.unseal({ from: day, reason: "Reopened at the till" });
}

/** The last day that is closed, the earliest open day that has sales, and the latest Z report. */
export async function readDays({ receipts, closings }: Till) {
  const closed = await receipts.sealedThrough();
  const from = closed && new Date(Date.parse(closed) + DAY_MS).toISOString().slice(0, 10);
  const open = (await receipts.list({ from, limit: 1 })).items.at(0)?.date;
  const latest = (await closings.list({ reverse: true, limit: 1 })).items.at(0);
  return { closed, open, latest };
}
