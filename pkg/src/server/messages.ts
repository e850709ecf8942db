// The shapes of requests, as docs/reference/protocol.md defines them. A refused device can send nothing
// more, so only what the server relies on is checked.

import type { Key, RangeRequest } from "../types.js";
import { dayNumber, isIsoTime } from "./days.js";
import { Refusal } from "./refusal.js";

const MOST_EVENTS = 500;
const MOST_DRAWN = 2_000;

export interface Place {
  series: string;
  key: Key;
  period: string | null;
}

/** Fields whose times are still ISO texts, and any that a later release adds. */
type Fields = Record<string, unknown>;
export type SentDoc = Place & Fields & { number: number; date: string };
export type SentLink = Fields & { chain: string; key: Key; seq: number };

export type SentEvent = { seq: number; stamp: number; version: number } & (
  | { kind: "issue" | "void" | "amend" | "erase"; doc: SentDoc; origin: string; link?: SentLink | null }
  | { kind: "append" | "seed"; link: SentLink }
  | { kind: "grant"; counter: Place & { last: number } }
  | { kind: "lost" }
);

interface Envelope {
  id: string;
  account?: string | null;
  device?: number | null;
  claim: string;
}

export interface Exchange extends Envelope {
  version: number;
  time: number;
  turn: { number: number; token: string; previous?: string | null };
  log: string;
  wanted?: number | null;
  copyOf?: number | null;
  retired?: boolean | null;
  after?: { seq: number; stamp: number } | null;
  events: SentEvent[];
  drawn: (Place & { from: number; to: number; of?: number | null })[];
}

export interface RangeAsk extends Envelope {
  range: RangeRequest;
}

/** Gives the path to the first part of a value that is malformed, which is "" for the whole. */
type Shape = (value: unknown) => string | undefined;

const is =
  (test: (value: unknown) => boolean): Shape =>
  (value) =>
    test(value) ? undefined : "";
const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const isText = (value: unknown, most: number) => typeof value === "string" && value.length <= most;

const optional =
  (shape: Shape): Shape =>
  (value) =>
    value === undefined || value === null ? undefined : shape(value);
const text = (most: number) => is((value) => isText(value, most));
const whole = (least: number, most = Number.MAX_SAFE_INTEGER) =>
  is((value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most);

function object(shapes: Record<string, Shape>): Shape {
  const fields = Object.entries(shapes);
  return (value) => {
    if (!isObject(value)) return "";
    for (const [name, shape] of fields) {
      const fault = shape(value[name]);
      if (fault !== undefined) return `.${name}${fault}`;
    }
    return undefined;
  };
}

function list(most: number, shape: Shape): Shape {
  return (value) => {
    if (!Array.isArray(value)) return "";
    if (value.length > most) throw new Refusal(413, `A list has over ${most} entries.`);
    const index = value.findIndex((entry) => shape(entry) !== undefined);
    return index < 0 ? undefined : `[${index}]${shape(value[index])}`;
  };
}

const number = is((value) => typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER);
const token = is((value) => typeof value === "string" && /^[0-9a-f]{32}$/i.test(value));
const time = is(isIsoTime);
const device = optional(whole(0));
const position = { seq: whole(1), stamp: whole(0, 2 ** 48 - 1) };

// The lengths are twice the device's, since JavaScript counts some characters as two.
const name = text(512);
const key = is((value) => {
  const values = isObject(value) && Object.values(value);
  return (
    values && values.length <= 16 && values.every((part) => Number.isFinite(part) || isText(part, 1_024))
  );
});
const place = { series: name, key, period: optional(text(64)) };

const stub = optional(object({ at: optional(time) }));
const correction = object({ at: time, link: stub });
const doc = {
  ...place,
  number: whole(0),
  date: is((value) => dayNumber(value) !== undefined),
  issuedAt: time,
  link: stub,
  voided: optional(correction),
  amended: optional(object({ at: time, count: optional(whole(0)) })),
  erased: optional(correction),
};
const link = object({
  chain: name,
  key,
  seq: whole(1),
  at: optional(time),
  // A seed's document is as the app gave it.
  doc: optional(object({})),
});

const written = { ...position, version: number };
const withDoc = (required: Record<string, Shape>) =>
  object({ ...written, doc: object({ ...doc, ...required }), origin: text(128), link: optional(link) });
const EVENTS = new Map<unknown, Shape>([
  ["issue", withDoc({})],
  ["void", withDoc({ voided: correction })],
  ["amend", withDoc({})],
  ["erase", withDoc({ erased: correction })],
  ["append", object({ ...written, link })],
  ["seed", object({ ...written, link })],
  ["grant", object({ ...position, counter: object({ ...place, last: whole(0) }) })],
  ["lost", object(position)],
]);
const event: Shape = (value) => {
  const shape = EVENTS.get(isObject(value) && value.kind);
  return shape ? shape(value) : ".kind";
};

const envelope = {
  counterfoil: is((value) => value === 1),
  id: token,
  account: optional(text(128)),
  device,
  claim: token,
};
const exchange = object({
  ...envelope,
  version: number,
  time: number,
  turn: object({ number: whole(0), token, previous: optional(token) }),
  log: token,
  wanted: optional(number),
  copyOf: device,
  retired: optional(is((value) => typeof value === "boolean")),
  after: optional(object(position)),
  events: list(MOST_EVENTS, event),
  drawn: list(MOST_DRAWN, object({ ...place, from: whole(0), to: whole(0), of: device })),
});
const rangeAsk = object({
  ...envelope,
  range: object({
    ...place,
    requestId: text(256),
    size: whole(1, 1_000_000),
    signature: optional(is((value) => typeof value === "string" && value !== "")),
  }),
});

function refuseFault(path: string | undefined): void {
  if (path !== undefined) throw new Refusal(400, `request${path} is missing or malformed.`);
}

export function readMessage(body: unknown): Exchange | RangeAsk {
  if (isObject(body) && "range" in body) {
    refuseFault(rangeAsk(body));
    return body as unknown as RangeAsk;
  }
  refuseFault(exchange(body));
  const { after, events, drawn } = body as Exchange;
  const first = after ? after.seq + 1 : events[0]?.seq;
  if (events.some(({ seq }, index) => seq !== first + index)) refuseFault(".events[].seq");
  if (drawn.some(({ from, to }) => from > to)) refuseFault(".drawn[].to");
  return body as Exchange;
}
