import type { LinkStub } from "../types.js";
import { describeCount, describeEvent, describeKey, describeSpan } from "./describe.js";
import { detailPane, opener, split, storedValue } from "./detail.js";
import { badge, brief, button, type Content, facts, note, searchBox, table, tag, warning } from "./dom.js";
import { type AnyDoc, type AnySeries, type Filter, type Hole, holesNamed, withHoles } from "./holes.js";
import { keyFilter } from "./key-filter.js";
import { pager, readPage } from "./paging.js";
import { type Context, chooser, type View } from "./view.js";

const HEADINGS = ["Text", "Date", "State", "Ref"];

export const documents: View = {
  needsNumbering: true,
  async draw(context) {
    const { db, status, place, change, attempt } = context;
    const [definition, buttons] = chooser(context, status.series, ({ name }) => name);
    if (!definition) return [note("No document has been issued yet.")];

    const series = db.series(definition.name, definition.options);
    const search = place.search?.trim();
    const text = place.detail?.text;
    const [key, keyBoxes] = keyFilter(context, definition.options.by);
    const [list, detail] = await Promise.all([
      attempt(() =>
        search ? matches(context, series, search) : latest(context, series, { key, period: place.period }),
      ),
      text === undefined ? null : attempt(() => documentDetail(context, series, text)),
    ]);
    const label = "Find by text or ref";
    const finder = searchBox({ "aria-label": label, placeholder: label }, place.search ?? "", (search) =>
      change(() => ({ search, cursors: [] })),
    );
    const dropPeriod = () => change(() => ({ period: undefined, cursors: [] }));
    const periodFilter =
      place.period && button(`Period ${place.period} ✕`, dropPeriod, { "aria-pressed": "true" });
    // Hide the other filters during a search, which covers every key and period.
    const filters = tag("div", { class: "controls" }, finder, ...(search ? [] : [...keyBoxes, periodFilter]));
    return [buttons, filters, split(list, detail)];
  },
};

async function latest(context: Context, series: AnySeries, filter: Filter): Promise<Content[]> {
  const allCounters = (await context.attempt(() => series.counters())) ?? [];
  const { items, next } = await readPage(context, (paging) =>
    series.list({ ...paging, ...filter, reverse: true }),
  );
  const [following] = next
    ? (await series.list({ ...filter, reverse: true, after: next, limit: 1 })).items
    : [];
  const page = { allCounters, items, following, isFirst: !context.place.cursors?.length };
  const entries = (await context.attempt(() => withHoles(context, series, filter, page))) ?? items;
  const rows = entries.map((entry) => [...cells(context, entry), lastCell(entry)]);
  const lost = entries.reduce((sum, entry) => sum + ("text" in entry ? 0 : entry.to - entry.from + 1), 0);
  const isFilteredOut = rows.length === 0 && Object.keys(filter.key).length > 0 && !filter.period;
  return [
    lost > 0
      ? warning(`${describeCount(lost, "document")} on this page ${lost === 1 ? "is" : "are"} missing.`)
      : null,
    isFilteredOut ? await noSuchKey(series) : table("Documents", [...HEADINGS, "Data"], rows),
    pager(context, next),
  ];
}

async function noSuchKey(series: AnySeries): Promise<HTMLElement> {
  const [example] = (await series.list({ limit: 1 })).items;
  const hint = example
    ? ` Give each value in full and as it is spelt, as in ${describeKey(example.key)}.`
    : "";
  return note(`No document has that key.${hint}`);
}

/** One document's text may be another's ref, so both are looked up. */
async function matches(context: Context, series: AnySeries, search: string): Promise<Content[]> {
  const [byText, byRef] = await Promise.all(
    [search, { ref: search }].map((which) => context.attempt(() => documentOrHole(context, series, which))),
  );
  const isSame = byText && byRef && "text" in byText && "text" in byRef && byText.text === byRef.text;
  const found = isSame ? { "text and ref": byText } : { text: byText, ref: byRef };
  const rows = Object.entries(found).flatMap(([how, entry]) =>
    entry ? [[...cells(context, entry), badge(how, "busy"), lastCell(entry)]] : [],
  );
  if (rows.length > 0) return [table("Documents", [...HEADINGS, "Found by", "Data"], rows)];
  if (byText === undefined || byRef === undefined) return [];
  const [example] = (await series.list({ limit: 1, reverse: true })).items;
  const hint = `Give a whole text${example ? `, such as ${example.text},` : ""} or an exact ref.`;
  return [note(`No document has that text or ref. ${hint}`)];
}

async function documentOrHole(
  context: Context,
  series: AnySeries,
  which: string | { ref: string },
): Promise<AnyDoc | Hole | null> {
  const hole = async () => (await holesNamed(context, series, which)).at(0) ?? null;
  try {
    return (await series.find(which)) ?? (await hole());
  } catch (error) {
    const unreadable = Object(error).code === "CORRUPT" && (await hole());
    if (unreadable) return unreadable;
    throw error;
  }
}

function holeCells({ from, to, period, cause, reason }: Hole): Content[] {
  const state =
    cause === "missing"
      ? badge(reason ? "unreadable" : "missing", "bad")
      : badge(reason ? `${cause}: ${reason}` : cause, "plain");
  return [`${from === to ? "Number" : "Numbers"} ${describeSpan(from, to)}`, period ?? "–", state, "–"];
}

function cells(context: Context, doc: AnyDoc | Hole): Content[] {
  if (!("text" in doc)) return holeCells(doc);
  const { text, date, ref, voided, amended, erased } = doc;
  const state = tag(
    "div",
    { class: "controls" },
    voided ? badge("void", "bad") : badge("issued", "good"),
    voided?.misdated && badge("misdated", "bad"),
    amended && badge("amended", "busy"),
    erased && badge("erased", "plain"),
  );
  return [
    opener(context, text, { text }, text === context.place.detail?.text),
    date,
    state,
    tag("span", { class: "clipped" }, ref ?? "–"),
  ];
}

/** A hole has no text to show its key, so that takes the place of the data. */
function lastCell(entry: AnyDoc | Hole): Content {
  if (!("text" in entry)) return describeKey(entry.key);
  return entry.data === undefined ? "–" : brief(entry.data);
}

/**
 * Reads the document separately from the list, so that its detail stays open when new documents push its
 * row off the page.
 */
async function documentDetail(context: Context, series: AnySeries, text: string): Promise<HTMLElement> {
  const doc = await series.find(text);
  if (!doc) return detailPane(context, "Document", [text], note("This document is not in the store."));
  const { voided, amended, erased } = doc;
  const sealedThrough = await context.attempt(() => series.sealedThrough(doc.key));
  return detailPane(
    context,
    "Document",
    [doc.text],
    facts({
      Key: describeKey(doc.key),
      Period: doc.period,
      Number: doc.number,
      Extras: doc.extras && describeKey(doc.extras),
      Date: voided?.misdated ? `${doc.date} (misdated)` : doc.date,
      Issued: doc.issuedAt.toLocaleString(),
      Ref: doc.ref,
      Sealed: sealedThrough && doc.date <= sealedThrough ? `Yes, through ${sealedThrough}` : null,
      Link: doc.link && linkButton(context, doc, doc.link),
      Amended: amended && `${describeCount(amended.count, "time")}, last on ${describeEvent(amended)}`,
      Voided: voided && describeEvent(voided),
      "Void's link": voided?.link && linkButton(context, doc, voided.link),
      Erased: erased && describeEvent(erased),
      Data: storedValue(context, doc.data),
      Personal: storedValue(context, doc.personal),
    }),
  );
}

function linkButton({ status, go }: Context, doc: AnyDoc, { seq }: LinkStub): Content {
  const chain = status.chains?.find(({ series }) => series.includes(doc.series));
  if (!chain) return `#${seq}`;
  const key = Object.fromEntries((chain.options.by ?? []).map((field) => [field, doc.key[field]]));
  return button(`${chain.name} #${seq}`, () =>
    go({ view: "Chains", subject: chain.name, key, detail: { link: { key, seq } } }),
  );
}
