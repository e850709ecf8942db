// Draws what the live query has read.
import type { Audit, Halt } from "counterfoil";
import { byId, element, row, setAvailable, show } from "../shared/dom.js";
import { type Ledger, ROWS_SHOWN } from "./ledger.js";
import type { Receipt } from "./till.js";
import { centsOf, money, nameOf, receiptCount } from "./words.js";

export function button(properties: Partial<HTMLButtonElement>, ...children: (Node | string)[]): HTMLElement {
  return Object.assign(element("button", ...children), { type: "button" }, properties);
}

/** Shows `trouble`, or `well` if that is empty. */
export function setBadge(id: string, well: string, trouble: string): void {
  Object.assign(byId(id), {
    className: `badge ${trouble ? "warning" : "good"}`,
    textContent: trouble || well,
  });
}

export function drawLedger(ledger: Ledger): void {
  const { code, search, receipts, audits } = ledger;
  show(
    "receipts",
    receipts.slice(0, ROWS_SHOWN).map((receipt) => receiptRow(receipt, ledger)),
  );
  byId("no-receipts").textContent = search ? "No receipt has that number." : "No sales yet.";
  byId("receipts-more").hidden = receipts.length <= ROWS_SHOWN;
  show(
    "audit",
    audits.map((audit) => auditRow(audit, code)),
  );
  drawUploads(ledger);
  drawDay(ledger.day);
  drawHalt(ledger.halted, code);
}

/** The store is gone, so the last that the page read of it is all there is. */
export function drawLoss({ waiting, cancelled }: Ledger): void {
  const lost = [...cancelled, ...waiting].map(({ payload }) =>
    element("li", `${nameOf(payload)}, ${money(centsOf(payload))}`),
  );
  byId("lost-text").textContent =
    lost.length > 0
      ? "Head office had not confirmed these. Note them down, as this list is all that is left of them:"
      : "Head office had confirmed every sale.";
  show("lost-uploads", lost);
}

function drawUploads({ waiting, cancelled, paused }: Ledger): void {
  const counts = [
    waiting.length && `${waiting.length} unsynced`,
    cancelled.length && `${cancelled.length} not sent`,
  ];
  setBadge("unsynced", "All synced", counts.filter(Boolean).join(", "));
  byId<HTMLInputElement>("hold").checked = paused;

  const failed = waiting.find(({ lastError }) => lastError);
  let trouble = cancelled[0] ? `${nameOf(cancelled[0].payload)} was not sent: its upload was cancelled.` : "";
  if (failed?.lastError) {
    const { message, details } = failed.lastError;
    const outlook = failed.state === "dead" ? "was refused, and holds up the rest" : "will be sent again";
    trouble = `${nameOf(failed.payload)} ${outlook}: ${Object(details).body || message}`;
  }
  byId("trouble").classList.toggle("warning", trouble !== "");
  byId("trouble-text").textContent =
    trouble || (paused ? "Uploads are on hold." : "No upload has a problem.");
  setAvailable(byId("retry"), trouble !== "");
}

function drawDay({ open, closed }: Ledger["day"]): void {
  let news = open ? `${open} is open.` : "No sales to close yet.";
  if (closed) {
    const [sales] = closed.report?.series ?? [];
    const figures =
      sales &&
      `: ${money(sales.totals.totalCents ?? 0)} from ${receiptCount(sales.issued)}, ${sales.voided} void`;
    news = `Closed ${closed.day}${figures ?? ""}.`;
  }
  byId("day").textContent = news;
  Object.assign(byId("close-day"), { value: open ?? "", textContent: `Close ${open ?? "the day"}` });
  byId<HTMLButtonElement>("reopen").value = closed?.day ?? "";
  setAvailable(byId("close-day"), open !== undefined);
  setAvailable(byId("reopen"), closed !== undefined);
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

function syncBadge(text: string, { waiting, cancelled }: Ledger): HTMLElement {
  const isAmong = (jobs: Ledger["waiting"]) => jobs.some(({ payload }) => payload.text === text);
  if (isAmong(cancelled)) return element("span.badge.danger", "not sent");
  return isAmong(waiting) ? element("span.badge.warning", "unsynced") : element("span.badge.good", "synced");
}

function receiptRow({ text, data, voided, link }: Receipt, ledger: Ledger): HTMLElement {
  const items = data.lines.map(({ name, quantity }) => `${quantity}\u00a0×\u00a0${name}`);
  const summary = voided
    ? element("div.muted.danger", `Void: ${voided.reason}`)
    : element("div.muted", items.join(", "));
  // A receipt that was issued before its series joined the chain has no link.
  const hash = link ? element("div.muted.link", `Link ${link.seq} · ${String(link.value).slice(0, 12)}`) : "";
  const voidButton = button({ value: text, ariaLabel: `Void ${text}` }, "Void");
  setAvailable(voidButton, !voided);
  const drawn = row(
    element("div", element("code", text), summary, hash),
    element(voided ? "s" : "span", money(data.totalCents)),
    syncBadge(text, ledger),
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
