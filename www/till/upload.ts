import type { WorkOptions } from "counterfoil";
import { sender } from "counterfoil/http";
import type { Till } from "./till.js";

/** Relative, so it is the same address from the page and from the service worker beside it. */
export const RECEIPTS_URL = "api/receipts";

/** Time offline spends no attempts, and a network that swallows a request is given up on. */
export const UPLOAD_OPTIONS: WorkOptions = { requireOnline: true, timeoutMs: 15_000 };

/** `sender` adds the job's uid as the Idempotency-Key, and knows which answers are worth another try. */
export function uploader({ uploads }: Till) {
  const headers = { "Content-Type": "application/json" };
  return sender(uploads, {
    request: ({ payload }) =>
      new Request(RECEIPTS_URL, { method: "POST", headers, body: JSON.stringify(payload) }),
    async accept(response, { uid }) {
      // A proxy may answer 200 in JSON too. Only our own server names the upload that it stored.
      const answer = await response.json().catch(() => null);
      if (answer?.stored !== uid) throw new Error("Something other than head office answered.");
    },
  });
}

/** Sends at once what was refused or cancelled, or is waiting out a backoff. */
export async function sendAgain({ uploads }: Till): Promise<void> {
  const { items } = await uploads.list({ state: "cancelled" });
  await Promise.all([
    uploads.retryAll("dead"),
    uploads.retryAll("delayed"),
    ...items.map(({ id }) => uploads.retry(id)),
  ]);
}
