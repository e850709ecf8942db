import type { Audit, Doc } from "../types.js";
import { describeBriefly, describeFully, describeKey } from "./describe.js";
import { badge, button, type Content, facts, note, table, tag } from "./dom.js";
import { type Context, chooser, pager, ROWS_PER_PAGE, type View } from "./view.js";

const MAX_GAPS_SHOWN = 20;

export const counters: View = {
  polls: false,
  async draw(context) {
    const { db, status } = context;
    const subjects = [
      ...status.series.map(({ name, options }) => ({
        label: `Series ${name}`,
        headings: ["Key", "Period", "Last", "Issued", "Voided", "Audit"],
        rows: async () => (await db.series(name, options).audit()).map((audit) => () => auditRow(audit)),
      })),
      ...status.sequences.map(({ name, options }) => ({
        label: `Sequence ${name}`,
        headings: ["Key", "Last"],
        rows: async () =>
          (await db.sequence(name, options).counters()).map((counter) => () => [
            describeKey(counter.key),
            counter.last,
          ]),
      })),
    ];
    const [subject, buttons] = chooser(context, subjects, ({ label }) => label);
    if (!subject) return [note("No number has been issued yet.")];

    const rows = await subject.rows();
    const start = Number(context.place.cursors?.at(-1) ?? 0);
    const end = start + ROWS_PER_PAGE;
    const shown = rows.slice(start, end).map((drawRow) => drawRow());
    return [
      buttons,
      table("Counters", subject.headings, shown),
      pager(context, end < rows.length ? `${end}` : null),
    ];
  },
};

function auditRow({ key, period, last, issued, voided, gaps }: Audit<string>): Content[] {
  // Missing numbers go first, so that the cap never hides them.
  const ranked = [...gaps].sort((a, b) => Number(b.cause === "missing") - Number(a.cause === "missing"));
  const badges = ranked.slice(0, MAX_GAPS_SHOWN).map(({ from, to, cause, reason }) => {
    const span = from === to ? from : `${from}–${to}`;
    return badge(`${span} ${cause}${reason ? `: ${reason}` : ""}`, cause === "missing" ? "bad" : "plain");
  });
  const rest = gaps.length > badges.length ? `and ${gaps.length - badges.length} more` : null;
  const verdict =
    gaps.length > 0 ? tag("div", { class: "controls" }, ...badges, rest) : badge("no gaps", "good");
  return [describeKey(key), period ?? "–", last, issued, voided, verdict];
}

export const documents: View = {
  polls: false,
  async draw(context) {
    const { db, status, place, go } = context;
    const [definition, buttons] = chooser(context, status.series, ({ name }) => name);
    if (!definition) return [note("No document has been issued yet.")];

    const series = db.series(definition.name, definition.options);
    const search = place.search?.trim();
    const match = search ? ((await series.find(search)) ?? (await series.find({ ref: search }))) : null;
    const page = search
      ? { items: match ? [match] : [], next: null }
      : await series.list({ reverse: true, limit: ROWS_PER_PAGE, after: place.cursors?.at(-1) });

    const rows = page.items.map((doc) => [
      button(doc.text, () => go({ ...place, documentText: doc.text }), {
        "aria-pressed": String(doc.text === place.documentText),
      }),
      doc.date,
      doc.voided ? badge("void", "bad") : badge("issued", "good"),
      tag("code", {}, describeBriefly(doc.data)),
    ]);
    const chosen = page.items.find(({ text }) => text === place.documentText);
    return [
      buttons,
      searchBox(context),
      tag(
        "div",
        { class: "split" },
        tag(
          "div",
          {},
          table("Documents", ["Text", "Date", "State", "Data"], rows),
          pager(context, page.next),
        ),
        chosen ? documentDetail(chosen) : null,
      ),
    ];
  },
};

function searchBox({ place, go }: Context): HTMLElement {
  const input = tag("input", {
    type: "search",
    "aria-label": "Find by text or ref",
    placeholder: "Find by text or ref",
  });
  input.value = place.search ?? "";
  input.oninput = ({ target }) =>
    go({ view: place.view, subject: place.subject, search: (target as HTMLInputElement).value });
  return input;
}

function documentDetail(doc: Doc<unknown, string>): HTMLElement {
  return tag(
    "section",
    { class: "detail", "aria-label": "Document" },
    tag("h3", {}, doc.text),
    facts({
      Key: describeKey(doc.key),
      Period: doc.period,
      Number: doc.number,
      Issued: doc.issuedAt.toLocaleString(),
      Ref: doc.ref,
      Voided: doc.voided && `${doc.voided.at.toLocaleString()}: ${doc.voided.reason}`,
      Data: tag("pre", {}, describeFully(doc.data)),
    }),
  );
}
