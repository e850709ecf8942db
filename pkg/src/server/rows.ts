// Turns a request's events and drawn numbers into the rows that the SQL takes, with their hashes.

import { defaultCheck } from "../default-link.js";
import type { Entry, Key } from "../types.js";
import { dayNumber } from "./days.js";
import type { Exchange, Place, SentDoc, SentEvent, SentLink } from "./messages.js";
import { hash, toStored } from "./stored-json.js";

export const placeOf = ({ series, key, period }: Place): Place => ({ series, key, period: period ?? null });

/** Makes the rows of one request. Most of them share a few counters, so each is hashed once. */
export class Rows {
  readonly #hashes = new Map<string, string>();

  /** The `documents`, `links` and `grants` of `store_events`. */
  events(events: SentEvent[]): string[] {
    const [documents, links, grants]: object[][] = [[], [], []];
    for (const event of events) {
      const { seq, kind } = event;
      if (event.kind === "grant")
        grants.push({ seq, place: placeOf(event.counter), last: event.counter.last });
      else if (event.kind === "append" || event.kind === "seed") links.push(this.#link(event, event.link));
      else if (event.kind !== "lost") {
        const { doc, link, origin, version } = event as SentEvent & { kind: "issue" };
        const { series, number } = doc;
        const [counter, day] = [this.#counter(doc), dayNumber(doc.date)];
        documents.push({ seq, kind, version, counter, number, origin, series, day, doc });
        if (link && (kind === "issue" || kind === "void")) links.push(this.#link(event, link, doc));
      }
    }
    return [documents, links, grants].map(toStored);
  }

  drawn(drawn: Exchange["drawn"]): string {
    return toStored(
      drawn.map((report) => {
        const { from, to, of } = report;
        return { counter: this.#counter(report), place: placeOf(report), from, to, of };
      }),
    );
  }

  #link({ seq, kind }: SentEvent, sent: SentLink, doc?: SentDoc): object {
    const { chain, key, at, value, previous = null } = sent;
    // The data of a document stays in the document alone, where an erasure finds it.
    const rest = doc
      ? { doc: draftOf(doc), reason: kind === "void" ? Object(doc.voided).reason : undefined }
      : { doc: sent.doc ?? null, reason: sent.reason, data: sent.data };
    const link = { chain, key, seq: sent.seq, at, kind, ...rest, previous };
    const hashed = sent.default === true && kind !== "seed";
    let sound: boolean | undefined;
    if (sent.default === true && value === undefined) sound = false;
    else if (hashed) {
      const entry = (doc ? { ...link, data: doc.data } : link) as unknown as Entry;
      sound = defaultCheck(entry, { value: previous }, value);
      // An issue that has no data may have had it erased, and then its hash cannot be made again.
      if (!sound && kind === "issue" && entry.data === undefined) sound = undefined;
    }
    return {
      seq,
      chain: this.#identity(chain, key, null),
      link_seq: sent.seq,
      sound,
      // The arrays tell a value of null from no value.
      value: value === undefined ? undefined : [value],
      previous: hashed ? [previous] : undefined,
      link,
    };
  }

  #counter({ series, key, period }: Place): string {
    return this.#identity(series, key, period ?? null);
  }

  /** Values that print the same are the same, as they are on a device, and so is any order of fields. */
  #identity(name: string, key: Key, period: string | null): string {
    const spelled = JSON.stringify([name, key, period]);
    let identity = this.#hashes.get(spelled);
    if (!identity) {
      const fields = Object.keys(key).sort();
      const printed = fields.map((field) => [field, String(key[field]).trim().normalize()]);
      identity = hash(JSON.stringify([name, printed, period])).slice(0, 32);
      this.#hashes.set(spelled, identity);
    }
    return identity;
  }
}

function draftOf({ series, key, period, number, text, date, issuedAt, ref, extras }: SentDoc): object {
  return { series, key, period, number, text, date, issuedAt, ref, extras };
}
