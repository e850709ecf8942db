// Everything that keeps a sale safe is in this file and closing.ts. The rest is the page.
import type { Closing, Doc } from "counterfoil";
import { connect } from "counterfoil/sync";

export interface Sale {
  lines: { name: string; quantity: number; priceCents: number }[];
  totalCents: number;
}
export type Receipt = Doc<Sale, "device">;
export type Till = Awaited<ReturnType<typeof openTill>>;

/** Every tab and the service worker call this. None of them is the leader. */
export async function openTill(storeName: string) {
  // Head office gives the store its `device`, and gets each sale, void and closing once.
  const db = await connect(storeName, { url: "api/exchange" });

  const journal = db.chain("journal", { by: ["device"] });
  const receipts = db.series<Sale, "device">("receipts", {
    by: ["device"],
    period: "year",
    format: "T{device}-{YYYY}-{n:5}",
    chain: journal,
  });
  const closings = db.series<Closing, "device">("closings", {
    by: ["device"],
    format: "T{device}-Z{n}",
    chain: journal,
  });

  return {
    db,
    journal,
    receipts,
    closings,

    /**
     * `basketId` must be the same on every try of one sale: a double tap or a reload then gets the first
     * receipt back. `confirmDate` is for when the clock was doubted, and the cashier has found it right.
     */
    charge: (basketId: string, sale: Sale, confirmDate: boolean) =>
      receipts.issue({}, { ref: basketId, data: sale, confirmDate }),
  };
}
