// Everything that keeps a sale safe is in this file, closing.ts and upload.ts. The rest is the page.
import { type Closing, type Doc, type Entry, type Link, open } from "counterfoil";

export interface Sale {
  lines: { name: string; quantity: number; priceCents: number }[];
  totalCents: number;
}
export type Receipt = Doc<Sale, "till">;
export type Upload = Receipt | Doc<Closing, "till">;
export type Till = Awaited<ReturnType<typeof openTill>>;

/** Covers the hash before it, so no sale, void or closing can change without all the later ones. */
async function link({ seq, at, kind, doc, data, reason }: Entry, previous: Link | null): Promise<string> {
  const message = JSON.stringify([seq, at, kind, doc?.text, doc?.date, data, reason, previous?.value]);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(message));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Every tab and the service worker call this. None of them is the leader. */
export async function openTill() {
  const db = await open("counterfoil-till");

  // Wiped storage counts from 1 again, but it also has a new id. With the code taken from that id,
  // it is a new till, and cannot reprint a number that the old one gave to a customer.
  // So is a store that `restore` has filled. A copied profile keeps its id, and so would reprint them.
  // Head office refuses those.
  const code = `T${db.id.replaceAll("-", "").slice(0, 8).toUpperCase()}`;

  const journal = db.chain<string, Sale | Closing>("journal", { by: ["till"], link });
  const receipts = db.series<Sale, "till">("receipts", {
    by: ["till"],
    period: "year",
    format: "{till}-{YYYY}-{n:5}",
    chain: journal,
  });
  const closings = db.series<Closing, "till">("closings", {
    by: ["till"],
    format: "{till}-Z{n}",
    chain: journal,
  });
  // A cancelled job is the only sign that its receipt was not sent, so finished jobs are kept.
  const uploads = db.queue<Upload>("uploads", { backoff: { maxMs: 30_000 }, keepDone: Infinity });

  // One group for the whole till: uploads leave one at a time, in the order of their commits.
  const enqueue = { queue: uploads, group: code };

  return {
    db,
    code,
    journal,
    receipts,
    closings,
    uploads,
    enqueue,

    /**
     * The number, the receipt, its link and its upload job are one commit. `basketId` must be the same
     * on every try of one sale: a double tap or a reload then gets the first receipt back.
     * `confirmDate` is for when the clock was doubted, and the cashier has found it right.
     */
    charge: (basketId: string, sale: Sale, confirmDate: boolean) =>
      receipts.issue({ till: code }, { ref: basketId, data: sale, enqueue, confirmDate }),

    /** The receipt keeps its number, so the series stays free of gaps. */
    async voidReceipt(text: string, reason: string) {
      // A restored receipt has an earlier till's code, and its void must not overtake its upload.
      const group = String((await receipts.find(text))?.key.till);
      return receipts.void(text, { reason, enqueue: { queue: uploads, group } });
    },

    /** After a restore. The backup's source may have sold on, but never under this till's code. */
    async carryOn() {
      await uploads.resume();
      await db.resumeNumbering({ reason: `Selling on as ${code}` });
    },
  };
}
