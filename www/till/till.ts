// Everything that keeps a sale safe is in this file and upload.ts. The rest draws the page.
import { type Doc, open } from "counterfoil";

export interface Sale {
  lines: { name: string; quantity: number; priceCents: number }[];
  totalCents: number;
}
export type Receipt = Doc<Sale, "till">;
export type Till = Awaited<ReturnType<typeof openTill>>;

/** Every tab and the service worker call this. None of them is the leader. */
export async function openTill() {
  const db = await open("counterfoil-till");

  // Wiped storage counts from 1 again, but it also has a new id. With the code taken from that id,
  // it is a new till, and cannot reprint a number that the old one gave to a customer.
  // So is a store that `restore` has filled. A copied profile keeps its id, and so would reprint them.
  // Head office refuses those.
  const code = `T${db.id.replaceAll("-", "").slice(0, 8).toUpperCase()}`;

  const receipts = db.series<Sale, "till">("receipts", {
    by: ["till"],
    period: "year",
    format: "{till}-{YYYY}-{n:5}",
  });
  const uploads = db.queue<Receipt>("uploads", { backoff: { maxMs: 30_000 } });

  // One group for the whole till: uploads leave one at a time, in the order of their commits.
  const enqueue = { queue: uploads, group: code };

  return {
    db,
    code,
    receipts,
    uploads,

    /**
     * The number, the receipt and its upload job are one commit. `basketId` must be the same on
     * every try of one sale: a double tap or a reload then gets the first receipt back.
     */
    charge: (basketId: string, sale: Sale) =>
      receipts.issue({ till: code }, { ref: basketId, data: sale, enqueue }),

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
