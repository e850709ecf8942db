import type { Claim, WorkOptions } from "counterfoil";
import type { Receipt } from "./till.js";

/** Relative, so it is the same address from the page and from the service worker beside it. */
export const RECEIPTS_URL = "api/receipts";

/** Time offline spends no attempts, and a network that swallows a request is given up on. */
export const UPLOAD_OPTIONS: WorkOptions = { requireOnline: true, timeoutMs: 15_000 };

/** Answers that the same receipt would only get again. Not 409, which says that an earlier try is still running. */
const REFUSALS = [400, 413, 422];

/** Returning completes the job. Throwing has it tried again later, with the rest waiting behind it. */
export async function upload(job: Claim<Receipt, unknown>): Promise<void> {
  const response = await fetch(RECEIPTS_URL, {
    method: "POST",
    // A tab can die after the server has acted, so this may run twice. The uid is the same each time.
    // The quotes are part of the header's syntax.
    headers: { "Content-Type": "application/json", "Idempotency-Key": `"${job.uid}"` },
    body: JSON.stringify(job.payload),
    signal: job.signal,
  });

  if (REFUSALS.includes(response.status)) {
    // The job is kept, as dead, until a person has seen to it.
    return job.fail(new Error(await response.text()), { retry: false });
  }
  if (!response.ok) throw new Error(`Head office answered ${response.status}.`);

  // A Wi-Fi login page answers 200 too. Only our own server names the upload that it stored.
  const answer = await response.json().catch(() => null);
  if (answer?.stored !== job.uid) throw new Error("Something other than head office answered.");
}
