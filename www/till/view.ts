// Draws what the live query has read, and the state of the link to head office.
import type { Audit, Halt } from "counterfoil";
import type { SyncState } from "counterfoil/sync";
import { button, byId, element, row, setAvailable, show } from "../shared/dom.js";
import type { Days } from "./closing.js";
import { type Ledger, ROWS_SHOWN } from "./ledger.js";
import type { Receipt } from "./till.js";
import { describeSync, money, receiptCount } from "./words.js";

export function drawLedger({ latest, found, audits, days }: Ledger): void {
  const receipts = found ?? latest;
  show("receipts", receipts.slice(0, ROWS_SHOWN).map(receiptRow));
  byId("no-receipts").textContent = found ? "No receipt has that number." : "No sales yet.";
  byId("receipts-more").hidden = receipts.length <= ROWS_SHOWN;
  show("audit", audits.map(auditRow).reverse());
  drawDays(days);
}

export function drawSync(device: number, state: SyncState, halted: Halt | undefined): void {
  const { unsent, problem, lastContactAt } = state;
  // An erased store has never been in contact. Like a restored one, it must not use its old number.
  const hasNumber = lastContactAt !== null && (!halted || halted.cause === "asked");
  const name = hasNumber ? `Till ${device}` : "New till";
  byId("device").textContent = name;
  document.title = `${name} · Counterfoil`;
  Object.assign(byId("unsent"), {
    className: `badge ${unsent > 0 ? "warning" : "good"}`,
    textContent: unsent > 0 ? `${unsent} to send` : "All sent",
  });
  byId("sync").classList.toggle("warning", problem !== null);
  byId("sync-text").textContent = describeSync(state, hasNumber);
  byId("last-contact").textContent = lastContactAt ? `Last reached ${lastContactAt.toLocaleString()}` : "";
}

export function drawHalt(halted: Halt | undefined, { unsent, problem }: SyncState): void {
  const isRetired = problem === "retired";
  let text = "This till's data came from a backup or a copy, so its old number must not be used again.";
  if (halted?.cause === "asked") text = isRetired ? "A retired till can no longer sell." : halted.reason;
  byId("halt").hidden = !halted;
  byId("halt-text").textContent = halted ? text : "";
  // Starting again deletes the store, so head office must have all of it first.
  byId("start-again").hidden = !isRetired || unsent > 0;
}

function drawDays({ closed, open, latest }: Days): void {
  // After a day is reopened, the latest report no longer tells how things stand.
  const [sales] = latest?.data.through === closed ? latest.data.series : [];
  const news = [
    sales &&
      `Closed ${closed}: ${money(sales.totals.totalCents ?? 0)} from ${receiptCount(sales.issued)}, ${sales.voided} void.`,
    open && `${open} is open.`,
  ];
  byId("day").textContent = news.filter(Boolean).join(" ") || "No sales to close yet.";
  byId("close-day").textContent = `Close ${open ?? "the day"}`;
  byId("reopen").textContent = `Reopen ${closed ?? ""}`.trim();
  setAvailable(byId("close-day"), open !== undefined);
  setAvailable(byId("reopen"), closed !== null);
}

function receiptRow({ text, data, voided, link }: Receipt): HTMLElement {
  const items = data.lines.map(({ name, quantity }) => `${quantity}\u00a0×\u00a0${name}`);
  const summary = voided
    ? element("div.muted.danger", `Void: ${voided.reason}`)
    : element("div.muted", items.join(", "));
  const hash = element("div.muted.link", `Link ${link?.seq} · ${String(link?.value).slice(0, 12)}`);
  const voidButton = button({ value: text, ariaLabel: `Void ${text}` }, "Void");
  setAvailable(voidButton, !voided);
  const drawn = row(
    element("div", element("code", text), summary, hash),
    element(voided ? "s" : "span", money(data.totalCents)),
    voidButton,
  );
  // With an id, a row moves down whole, and a focused button never comes to mean another receipt.
  return Object.assign(drawn, { id: `receipt-${text}` });
}

function auditRow({ key, period, last, issued, voided, gaps }: Audit<"device">): HTMLElement {
  const spans = gaps.map(({ from, to, cause }) => `${from === to ? from : `${from}–${to}`} ${cause}`);
  const verdict =
    spans.length > 0 ? element("span.danger", spans.join(", ")) : element("span.badge.good", "none");
  return row(key.device, `${period}`, last, issued, voided, verdict);
}
