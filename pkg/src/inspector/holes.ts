// Finds the numbers that have no document. Only a counter that seems to lack some is audited.

import { type InspectedSeries, inspectorPort } from "../inspector-port.js";
import type { Audit, Doc, Key, Series } from "../types.js";
import type { Context } from "./view.js";

/** Bounds the work for a page that lies above years of pruned counters. */
const MAX_AUDITS = 50;

export type AnySeries = Series<unknown, string> & InspectedSeries;
export type AnyDoc = Doc<unknown, string>;
export type Filter = { key: Key<string>; period?: string };
type Counter = Pick<Audit<string>, "key" | "period">;
type Span = Counter & { from: number; to: number };
export type Hole = Span & Audit<string>["gaps"][number];

/** The documents of a page, newest first, and what surrounds them. */
export interface DocumentPage {
  /** Read before the documents, so that a sale in between does not look like a hole. */
  allCounters: (Counter & { last: number })[];
  items: AnyDoc[];
  isFirst: boolean;
  /** The first document of the next page. */
  following: AnyDoc | undefined;
}

/** The page's documents, with each run of missing numbers below the document that follows it. */
export async function withHoles(
  context: Context,
  series: AnySeries,
  filter: Filter,
  { allCounters, items, isFirst, following }: DocumentPage,
): Promise<(AnyDoc | Hole)[]> {
  const listed = new Set([...items, ...(following ? [following] : [])].map(idOf));
  const counters = allCounters
    .filter((counter) => listed.has(idOf(counter)) || passes(counter, filter))
    .reverse();
  const positions = new Map(counters.map((counter, position) => [idOf(counter), position]));

  function spansBetween(newer: AnyDoc | undefined, older: AnyDoc | undefined): Span[] {
    const first = newer ? positions.get(idOf(newer)) : 0;
    const final = older ? positions.get(idOf(older)) : counters.length - 1;
    if (first === undefined || final === undefined) return [];
    return counters
      .slice(first, final + 1)
      .map(({ key, period, last }, index) => ({
        key,
        period,
        from: older && first + index === final ? older.number + 1 : 1,
        to: newer && index === 0 ? newer.number - 1 : last,
      }))
      .filter(({ from, to }) => from <= to);
  }

  const entries = [
    ...(isFirst ? spansBetween(undefined, items[0]) : []),
    ...items.flatMap((doc, index) => [doc, ...spansBetween(doc, items[index + 1] ?? following)]),
  ];
  let auditCount = 0;
  const resolved = entries.map(async (entry): Promise<(AnyDoc | Hole)[]> => {
    if ("text" in entry) return [entry];
    const holes = ++auditCount > MAX_AUDITS ? [] : await holesIn(context, series, entry);
    return holes.filter(({ cause }) => cause === "missing").reverse();
  });
  return (await Promise.all(resolved)).flat();
}

/** The gap, of any cause, that a text or a ref points into. */
export async function holesNamed(
  context: Context,
  series: AnySeries,
  which: string | { ref: string },
): Promise<Hole[]> {
  const numbers = (await series[inspectorPort]?.(which)) ?? [];
  const holes = numbers.map(({ key, period, number }) =>
    holesIn(context, series, { key, period, from: number, to: number }),
  );
  return (await Promise.all(holes)).flat().slice(0, 1);
}

async function holesIn({ remember }: Context, series: AnySeries, span: Span): Promise<Hole[]> {
  const { key, period, from, to } = span;
  const audits = await remember(idOf(span), () => series.audit({ key, period }));
  return audits
    .filter((audit) => audit.period === period)
    .flatMap(({ gaps }) => gaps)
    .map((gap) => ({ ...gap, key, period, from: Math.max(gap.from, from), to: Math.min(gap.to, to) }))
    .filter((hole) => hole.from <= hole.to);
}

function idOf({ key, period }: Counter): string {
  return JSON.stringify([key, period]);
}

function passes({ key, period }: Counter, filter: Filter): boolean {
  const folded = (value: string | number) => String(value).trim().normalize().toLowerCase();
  const hasKey = Object.entries(filter.key).every(([field, value]) => folded(key[field]) === folded(value));
  return hasKey && (filter.period === undefined || period === filter.period);
}
