import type { Audit, Page, Paging, Sequence, Series, SeriesOptions } from "../types.js";
import { describeCount, describeKey, describeSpan } from "./describe.js";
import { badge, button, type Content, note, table, tag, warning } from "./dom.js";
import { pager, ROWS_PER_PAGE, readPage } from "./paging.js";
import { type Context, chooser, type View } from "./view.js";

const MAX_GAPS_SHOWN = 20;

export const counters: View = {
  needsNumbering: true,
  isCostly: true,
  async draw(context) {
    const { db, status, attempt } = context;
    const subjects = [
      ...status.series.map(({ name, options }) => ({
        label: `Series ${name}`,
        draw: () => seriesCounters(context, name, db.series(name, options), options.changes),
      })),
      ...status.sequences.map(({ name, options }) => ({
        label: `Sequence ${name}`,
        draw: () => sequenceCounters(context, db.sequence(name, options)),
      })),
    ];
    const [subject, buttons] = chooser(context, subjects, ({ label }) => label);
    if (!subject) return [note("No number has been issued yet.")];
    return [buttons, ...((await attempt(subject.draw)) ?? [])];
  },
};

function pageOf<T>(context: Context, all: T[]): Promise<Page<T>> {
  return readPage(context, async ({ after }: Paging) => {
    const start = Number(after ?? 0);
    const end = start + ROWS_PER_PAGE;
    return { items: all.slice(start, end), next: end < all.length ? `${end}` : null };
  });
}

async function sequenceCounters(context: Context, sequence: Sequence<string>): Promise<Node[]> {
  const page = await pageOf(context, await sequence.counters());
  const rows = page.items.map(({ key, last }) => [describeKey(key), last]);
  return [table("Counters", ["Key", "Last"], rows), pager(context, page.next)];
}

async function seriesCounters(
  context: Context,
  name: string,
  series: Series<unknown, string>,
  changes: SeriesOptions["changes"] = [],
): Promise<(Node | null)[]> {
  const audits = await series.audit();
  const auditedAt = new Date();
  const lacking = audits.filter((audit) => missingCount(audit) > 0);
  const page = await pageOf(context, [...lacking, ...audits.filter((audit) => missingCount(audit) === 0)]);
  const rows = await Promise.all(
    page.items.map(async (audit) => {
      const { key, period, last, issued, voided } = audit;
      const showDocuments = () =>
        context.go({ view: "Documents", subject: name, key, period: period ?? undefined });
      const keyCell = Object.keys(key).length > 0 ? button(describeKey(key), showDocuments) : "–";
      return [
        keyCell,
        period ? button(period, showDocuments) : "–",
        last,
        issued,
        voided,
        findings(audit, await series.sealedThrough(key)),
      ];
    }),
  );
  const sealedThrough = await series.sealedThrough();
  return [
    tag(
      "div",
      { class: "controls" },
      button("Audit again", () => context.change(() => ({}))),
      tag(
        "time",
        { class: "note", datetime: auditedAt.toISOString() },
        `Audited at ${auditedAt.toLocaleString()}`,
      ),
      sealedThrough && badge(`all sealed through ${sealedThrough}`, "busy"),
      ...changes.map(changeBadge),
    ),
    lacking.length > 0 ? lossWarning(lacking) : null,
    table("Counters", ["Key", "Period", "Last", "Issued", "Voided", "Audit"], rows, 2),
    pager(context, page.next),
  ];
}

function changeBadge({ from, ...options }: { from: string }): HTMLElement {
  const changed = Object.entries(options).map(([option, value]) => `${option} ${`${value ?? ""}` || "none"}`);
  return badge(`from ${from}: ${changed.join(", ") || "no change"}`, "plain");
}

function missingCount({ gaps }: Audit<string>): number {
  return gaps.reduce((sum, { from, to, cause }) => sum + (cause === "missing" ? to - from + 1 : 0), 0);
}

function lossWarning(lacking: Audit<string>[]): HTMLElement {
  const total = lacking.reduce((sum, audit) => sum + missingCount(audit), 0);
  return warning(
    `${describeCount(total, "document")} missing from ${describeCount(lacking.length, "counter")}, listed first.`,
  );
}

function findings({ gaps, reopened = [] }: Audit<string>, sealedThrough: string | null): Content {
  // List missing numbers first, so that the limit on gaps shown cuts off the other kinds first.
  const ranked = [...gaps].sort((a, b) => Number(b.cause === "missing") - Number(a.cause === "missing"));
  const badges = ranked.slice(0, MAX_GAPS_SHOWN).map(({ from, to, cause, reason }) => {
    return badge(
      `${describeSpan(from, to)} ${cause}${reason ? `: ${reason}` : ""}`,
      cause === "missing" ? "bad" : "plain",
    );
  });
  return tag(
    "div",
    { class: "controls" },
    ...(gaps.length > 0 ? badges : [badge("no gaps", "good")]),
    gaps.length > badges.length ? `and ${gaps.length - badges.length} more` : null,
    sealedThrough && badge(`sealed through ${sealedThrough}`, "busy"),
    ...reopened.map(({ from, reason }) => badge(`reopened from ${from}: ${reason}`, "plain")),
  );
}
