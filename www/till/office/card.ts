// One till, as head office knows it. All of it came from a device, so it is drawn as text and its shape is not trusted.
import { button, element, row, setAvailable } from "../../shared/dom.js";
import { money, receiptCount } from "../words.js";
import type { TillReport } from "./server.js";

type OfficeDoc = TillReport["receipts"][number];

/** A smaller difference may be only the time that the request took. */
const RIGHT_CLOCK_MS = 60_000;
const UNITS = { day: 86_400_000, hour: 3_600_000, minute: 60_000, second: 1_000 };

function describeSpan(spanMs: number): string {
  const [unit, unitMs] = Object.entries(UNITS).find(([, unitMs]) => spanMs >= unitMs) ?? [
    "second",
    UNITS.second,
  ];
  const format = new Intl.NumberFormat("en", { style: "unit", unit, unitDisplay: "long" });
  return format.format(Math.round(spanMs / unitMs));
}

function lastHeard({ lastContactAt }: TillReport): HTMLElement {
  const at = new Date(lastContactAt);
  const ageMs = Date.now() - at.getTime();
  const age = ageMs < 5 * UNITS.second ? "Just now" : `${describeSpan(ageMs)} ago`;
  return Object.assign(element("span", age), { title: at.toLocaleString() });
}

function clock({ clockSkewMs }: TillReport): HTMLElement {
  if (Math.abs(clockSkewMs) < RIGHT_CLOCK_MS) return element("span", "Right");
  return element(
    "span.warning",
    `${describeSpan(Math.abs(clockSkewMs))} ${clockSkewMs > 0 ? "ahead" : "behind"}`,
  );
}

function missingNumbers({ missing }: TillReport): string[] {
  return missing.map(({ series, period, from, to }) =>
    [series, from === to ? from : `${from}–${to}`, period && `of ${period}`]
      .filter((part) => part !== null)
      .join(" "),
  );
}

function doubles({ doubles, doubled }: TillReport): string[] {
  const more = doubles > doubled.length ? [`${doubles - doubled.length} more`] : [];
  return [...doubled.map(({ text }) => text), ...more];
}

function troubles(found: string[], otherwise: string): HTMLElement {
  return found.length > 0 ? element("span.danger", found.join(", ")) : element("span", otherwise);
}

function amount(cents: unknown): string {
  return typeof cents === "number" ? money(cents) : "–";
}

function receiptRow({ text, data, voided }: OfficeDoc): HTMLElement {
  const remark = voided ? element("div.muted.danger", `Void: ${voided.reason}`) : "";
  return row(
    element("div", element("code", text), remark),
    element(voided ? "s" : "span", amount(Object(data).totalCents)),
  );
}

function closingRow({ text, data }: OfficeDoc): HTMLElement {
  const { through, totals, series } = Object(data);
  const { issued = 0, voided = 0 } = Object(series?.[0]);
  const remark = element("div.muted", `${through}: ${receiptCount(issued)}, ${voided} void`);
  return row(element("div", element("code", text), remark), amount(totals?.totalCents ?? 0));
}

function list(name: "receipts" | "closings", rows: HTMLElement[]): HTMLElement {
  const table = element("table", element("tbody", ...rows));
  return element(
    `div.${name}`,
    element("h3.muted", `Latest ${name}`),
    table,
    element("p.empty", "None yet."),
  );
}

export function tillCard(till: TillReport): HTMLElement {
  const { device, retired, copyOf, brokenLink } = till;
  const retire = button(
    { className: "danger", value: `${device}`, ariaLabel: `Retire till ${device}` },
    "Retire",
  );
  setAvailable(retire, !retired);
  const facts = {
    "Last heard": lastHeard(till),
    Clock: clock(till),
    Missing: troubles(missingNumbers(till), "None"),
    Doubles: troubles(doubles(till), "None"),
    Chain: troubles(brokenLink ? [`Link ${brokenLink.seq} does not verify`] : [], "Intact"),
  };
  const card = element(
    "section.card",
    element(
      "div.heading",
      element("h2", `Till ${device}`),
      copyOf === null ? "" : element("span.badge.muted", `copy of till ${copyOf}`),
      retired ? element("span.badge.danger", "retired") : "",
      retire,
    ),
    element(
      "dl",
      ...Object.entries(facts).flatMap(([term, value]) => [element("dt.muted", term), element("dd", value)]),
    ),
    list("closings", till.closings.map(closingRow)),
    list("receipts", till.receipts.map(receiptRow)),
  );
  return Object.assign(card, { id: `till-${device}` });
}
