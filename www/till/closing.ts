import type { Closing } from "counterfoil";
import type { Till } from "./till.js";

const DAY_MS = 86_400_000;

/** Numbers the day's Z report, links it, queues its upload and seals the day, in one commit. */
export function closeThrough({ closings, receipts, code, enqueue }: Till, day: string, confirmDate: boolean) {
  return closings.issueClosing(
    { till: code },
    {
      of: [receipts],
      amounts: ({ data }) => ({ totalCents: data.totalCents }),
      through: day,
      enqueue,
      confirmDate,
    },
  );
}

export function reopenDay({ receipts, code }: Till, day: string): Promise<void> {
  return receipts.unseal({ from: day, key: { till: code }, reason: "Reopened at the till" });
}

/** The earliest day with sales that is still open. Failing that, the last that was closed, with its report. */
export async function readDay(
  till: Till,
): Promise<{ open?: string; closed?: { day: string; report: Closing | undefined } }> {
  const key = { till: till.code };
  const sealed = await till.receipts.sealedThrough(key);
  const from = sealed ? new Date(Date.parse(sealed) + DAY_MS).toISOString().slice(0, 10) : undefined;
  const [first] = (await till.receipts.list({ key, from, limit: 1 })).items;
  if (first) return { open: first.date };
  const [latest] = (await till.closings.list({ key, reverse: true, limit: 1 })).items;
  return sealed ? { closed: { day: sealed, report: latest?.data } } : {};
}
