// What head office says that it has.
import { coalesce, element, row, show } from "../shared/dom.js";
import type { Arrival } from "./head-office.js";
import { ROWS_SHOWN } from "./ledger.js";
import type { Till } from "./till.js";
import { RECEIPTS_URL } from "./upload.js";
import { setBadge } from "./view.js";
import { money } from "./words.js";

const TIMEOUT_MS = 5_000;

/** The till's uploads in order of arrival, or else what went wrong. */
async function fetchArrivals(code: string): Promise<Arrival[] | string> {
  const address = `${RECEIPTS_URL}?${new URLSearchParams({ till: code })}`;
  const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  if (response && !response.ok) return `Answered ${response.status}`;
  const arrivals = await response?.json().catch(() => null);
  return Array.isArray(arrivals) ? arrivals : "Out of reach";
}

/** Gives a function that asks head office, and draws its answer. */
export function headOfficeCard(currentTill: () => Till): () => Promise<void> {
  return coalesce(async () => {
    const arrivals = await fetchArrivals(currentTill().code);
    if (typeof arrivals === "string") return setBadge("reach", "Reached", arrivals);
    setBadge("reach", "Reached", "");
    const rows = arrivals.map(({ text, voided, totalCents }, index) =>
      row(index + 1, element("code", text), voided ? element("span.danger", "void") : money(totalCents)),
    );
    show("arrivals", rows.slice(-ROWS_SHOWN).reverse());
  });
}

/** A whole chain can be rewritten on the device, so only a link that has left it proves anything. */
export async function verifyChain({ journal, code }: Till): Promise<string> {
  const arrivals = await fetchArrivals(code);
  const head = typeof arrivals === "string" ? null : arrivals.findLast(({ link }) => link)?.link;
  const { ok, checked, firstBad } = await journal.verify({ till: code }, { head });
  if (!ok) return `Link ${firstBad} is missing or was changed.`;
  if (checked === 0) return "There are no links yet.";
  return `Intact through link ${checked}. ${head ? `Head office confirms link ${head.seq}.` : "Not compared with head office."}`;
}
