// Gives a tab two series that share a chain, whose `link` awaits WebCrypto.

import { openIn } from "./faults.js";

/** Runs in the tab, where `db` is open. */
export function defineBooks(options = {}) {
  const sha256 = async (text) => {
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
    return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
  };
  globalThis.linkCalls = 0;
  /** A test may set this, to hold `link` up or make it throw. */
  globalThis.insideLink = () => {};
  globalThis.chain = db.chain("books", {
    async link(entry, previous) {
      linkCalls++;
      await insideLink(entry, previous);
      return sha256(JSON.stringify([entry.seq, entry.doc?.text, entry.data, previous?.value]));
    },
    ...options,
  });
  globalThis.sales = db.series("sales", { format: "S{n}", chain });
  globalThis.refunds = db.series("refunds", { format: "R{n}", chain });
  globalThis.outbox = db.queue("outbox");
}

/** Gives the tab `db`, `faults`, `chain`, `sales`, `refunds` and `outbox`. `options` go to the chain. */
export async function openBooks(tab, store, options) {
  await openIn(tab, store, { busyTimeoutMs: 120_000 });
  await tab.run(defineBooks, { timeoutMs: 120_000, ...options });
  return tab;
}

/** What `verify` gives for a chain with no seed in which all is well. */
export const passed = (checked, unchecked = 0) => ({
  ok: true,
  checked,
  unchecked,
  seeds: [],
  firstBad: null,
});
