import type { Audit, Halt, Job } from "counterfoil";
import { byId, element, row, setAvailable, show } from "../shared/dom.js";
import { loadBasket, toSale } from "./basket.js";
import type { Receipt, Till } from "./till.js";
import { RECEIPTS_URL } from "./upload.js";

export const PRICES_CENTS: Record<string, number> = {
  Espresso: 240,
  "Flat white": 360,
  "Pot of tea": 300,
  Croissant: 280,
  "Cardamom bun": 390,
  "Lemon tart": 450,
};

const RECEIPTS_SHOWN = 30;
const HEAD_OFFICE_TIMEOUT_MS = 5_000;
const currency = new Intl.NumberFormat("en", { style: "currency", currency: "EUR" });
const money = (cents: number) => currency.format(cents / 100);

function button(properties: Partial<HTMLButtonElement>, ...children: (Node | string)[]): HTMLElement {
  return Object.assign(element("button", ...children), { type: "button" }, properties);
}

export function drawProducts(): void {
  show(
    "products",
    Object.entries(PRICES_CENTS).map(([name, cents]) =>
      button({ name, value: "1" }, element("b", name), " ", element("span.muted", money(cents))),
    ),
  );
}

export function drawBasket(): void {
  const { lines, totalCents } = toSale(loadBasket());
  show(
    "basket",
    lines.map(({ name, quantity, priceCents }) => {
      const remove = button({ name, value: "-1", ariaLabel: `Remove one ${name}` }, "−");
      const drawn = row(`${quantity} × ${name}`, money(quantity * priceCents), remove);
      return Object.assign(drawn, { id: `basket-${encodeURIComponent(name)}` });
    }),
  );
  byId("charge").textContent = `Charge ${money(totalCents)}`;
  setAvailable(byId("charge"), lines.length > 0);
}

export async function drawLedger(till: Till): Promise<void> {
  const [receipts, audits, counts, paused, waiting, { halted }] = await Promise.all([
    latestReceipts(till),
    till.receipts.audit(),
    till.uploads.counts(),
    till.uploads.isPaused(),
    waitingUploads(till),
    till.db.status(),
  ]);
  const unsyncedTexts = new Set(waiting.map(({ payload }) => payload.text));
  show(
    "receipts",
    receipts.slice(0, RECEIPTS_SHOWN).map((receipt) => receiptRow(receipt, unsyncedTexts.has(receipt.text))),
  );
  byId("receipts-more").hidden = receipts.length <= RECEIPTS_SHOWN;
  show(
    "audit",
    audits.map((audit) => auditRow(audit, till.code)),
  );
  drawHalt(halted, till.code);

  setBadge("unsynced", counts.unfinished === 0, "All synced", `${counts.unfinished} unsynced`);
  setBadge("network", navigator.onLine, "Online", "Offline");
  byId<HTMLInputElement>("hold").checked = paused;

  const oldest = waiting.at(-1);
  byId("trouble").hidden = !oldest?.lastError;
  if (oldest?.lastError) {
    const outlook = oldest.state === "dead" ? "was refused, and holds up the rest" : "will be sent again";
    byId("trouble-text").textContent = `${oldest.payload.text} ${outlook}: ${oldest.lastError.message}`;
  }
}

/** Newest first, and more than are shown if there are. A restore brings those of earlier till codes. */
async function latestReceipts({ receipts }: Till): Promise<Receipt[]> {
  const codes = new Set((await receipts.counters()).map(({ key }) => key.till));
  const pages = await Promise.all(
    [...codes].map((till) => receipts.list({ key: { till }, reverse: true, limit: RECEIPTS_SHOWN + 1 })),
  );
  const latestMs = ({ items }: { items: Receipt[] }) => Number(items[0]?.issuedAt ?? 0);
  return pages.sort((one, other) => latestMs(other) - latestMs(one)).flatMap(({ items }) => items);
}

function drawHalt(halted: Halt | undefined, code: string): void {
  const isRestored = halted?.cause === "restored";
  const advice = isRestored
    ? `This till sells as ${code}, so no number can repeat.`
    : "Back up, clear this site's data and restore, which gives the till a new code.";
  byId("halt").hidden = !halted;
  byId("halt-text").textContent = halted ? `${halted.reason} ${advice}` : "";
  byId("carry-on").hidden = !isRestored;
}

/** Newest first. The queue keeps few finished jobs, so passing over them costs little. */
async function waitingUploads({ uploads }: Till): Promise<Job<Receipt>[]> {
  const waiting = [];
  let after: string | undefined;
  do {
    const page = await uploads.list({ reverse: true, after });
    waiting.push(...page.items.filter(({ state }) => state !== "done" && state !== "cancelled"));
    after = page.next ?? undefined;
  } while (after);
  return waiting;
}

function setBadge(id: string, isWell: boolean, well: string, unwell: string): void {
  Object.assign(byId(id), {
    className: `badge ${isWell ? "good" : "warning"}`,
    textContent: isWell ? well : unwell,
  });
}

function receiptRow({ text, data, voided }: Receipt, unsynced: boolean): HTMLElement {
  const items = data.lines.map(({ name, quantity }) => `${quantity}\u00a0×\u00a0${name}`);
  const summary = voided
    ? element("div.muted.danger", `Void: ${voided.reason}`)
    : element("div.muted", items.join(", "));
  const voidButton = button({ value: text, ariaLabel: `Void ${text}` }, "Void");
  setAvailable(voidButton, !voided);
  const drawn = row(
    element("div", element("code", text), summary),
    element(voided ? "s" : "span", money(data.totalCents)),
    unsynced ? element("span.badge.warning", "unsynced") : element("span.badge.good", "synced"),
    voidButton,
  );
  // With an id, a row moves down whole, and a focused button never comes to mean another receipt.
  return Object.assign(drawn, { id: `receipt-${text}` });
}

function auditRow({ key, period, last, issued, voided, gaps }: Audit<"till">, code: string): HTMLElement {
  const spans = gaps.map(({ from, to, cause }) => `${from === to ? from : `${from}–${to}`} ${cause}`);
  const verdict =
    spans.length > 0 ? element("span.danger", spans.join(", ")) : element("span.badge.good", "none");
  return row(key.till === code ? `${period}` : `${period} ${key.till}`, last, issued, voided, verdict);
}

export async function drawHeadOffice(code: string): Promise<void> {
  const arrivals: { text: string; voided: boolean; totalCents: number }[] | null = await fetch(
    `${RECEIPTS_URL}?${new URLSearchParams({ till: code })}`,
    { signal: AbortSignal.timeout(HEAD_OFFICE_TIMEOUT_MS) },
  )
    .then((response) => response.json())
    .catch(() => null);
  setBadge("reach", arrivals !== null, "Reached", "Out of reach");
  if (!arrivals) return;
  const rows = arrivals.map(({ text, voided, totalCents }, index) =>
    row(index + 1, element("code", text), voided ? element("span.danger", "void") : money(totalCents)),
  );
  show("arrivals", rows.slice(-RECEIPTS_SHOWN).reverse());
}
