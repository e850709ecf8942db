// Runs an exchange or a request for a range through the SQL.

import type { NumberRange } from "../types.js";
import { call, type Database, type Transaction } from "./database.js";
import type { Exchange, Place, RangeAsk, SentEvent } from "./messages.js";
import { type OnEvent, runOnEvent } from "./on-event.js";
import { Refusal } from "./refusal.js";
import { type ListedDocument, reviveDocument, reviveLink } from "./revive.js";
import { placeOf, Rows } from "./rows.js";
import { toStored } from "./stored-json.js";
import type { OfficeEvent } from "./types.js";

/** With a slow `onEvent`, an exchange stops early after this long, so that the device is answered in time. */
const MOST_STORING_MS = 5_000;

type Turned = { verdict: "stale" | "taken"; time: number };
type Accepted = { verdict: "accepted"; skip: { place: Place; last: number }[] };
type Visit = { verdict: "accepted"; caller: { device: number }; follows: boolean; held: number[] };

export async function exchange(
  database: Database,
  account: string,
  message: Exchange,
  onEvent: OnEvent | undefined,
): Promise<Turned | Accepted> {
  const rows = new Rows();
  const [request, drawn] = [toStored(requestOf(account, message)), rows.drawn(message.drawn)];
  if (!onEvent || message.events.length === 0) {
    const values = [request, drawn, ...rows.events(message.events)];
    const sql = "exchange($1::jsonb, $2::json, $3::json, $4::json, $5::jsonb)";
    return (await call<Turned | Accepted>(database, sql, values))[0];
  }
  return database.transaction(async (tx) => {
    const [visit] = await call<Turned | Visit>(tx, "open_exchange($1::jsonb)", [request]);
    if (visit.verdict !== "accepted") return visit;
    const taken = visit.follows ? await storeEach(tx, { account, visit, rows, onEvent }, message.events) : 0;
    const sql = "close_exchange($1::jsonb, $2::jsonb, $3::json, $4::integer)";
    return (await call<Accepted>(tx, sql, [toStored(visit), request, drawn, String(taken)]))[0];
  });
}

/** The request without its events and drawn numbers. */
function requestOf(account: string, message: Exchange): object {
  const { device, claim, version, time, turn, log, wanted, copyOf, retired, after, events } = message;
  return {
    account,
    device,
    claim,
    version,
    time,
    log,
    copyOf,
    turn: { number: turn.number, token: turn.token, previous: turn.previous },
    wanted: Number.isInteger(wanted) && Number(wanted) >= 0 ? wanted : null,
    retired: retired === true,
    after: after && { seq: after.seq, stamp: after.stamp },
    firstSeq: events[0]?.seq ?? 1,
    stamps: `{${events.map(({ stamp }) => stamp)}}`,
  };
}

interface Storing {
  account: string;
  visit: Visit;
  rows: Rows;
  onEvent: OnEvent;
}

/** Stores events one by one, each with its `onEvent`, and gives how many of them are now held. */
async function storeEach(tx: Transaction, storing: Storing, events: SentEvent[]): Promise<number> {
  const held = new Set(storing.visit.held);
  const started = performance.now();
  await tx.exec("SAVEPOINT counterfoil_event");
  for (const [index, sent] of events.entries()) {
    if (held.has(sent.seq)) continue;
    const event = await storeOne(tx, storing, sent);
    if (!event) continue;
    try {
      await runOnEvent(tx, storing.onEvent, event);
      // A deferred constraint would otherwise fail at the commit, and take the earlier events with it.
      await tx.exec(`SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED;
        RELEASE counterfoil_event; SAVEPOINT counterfoil_event`);
    } catch (error) {
      const subject = "doc" in event ? ` of ${JSON.stringify(event.doc.text)}` : "";
      const which = `the ${sent.kind}${subject} from device ${event.device} of ${JSON.stringify(storing.account)}`;
      console.error("counterfoil: onEvent failed for %s, which will be sent again.", which, error);
      await tx.exec("ROLLBACK TO counterfoil_event");
      return index;
    }
    if (performance.now() - started > MOST_STORING_MS) return index + 1;
  }
  return events.length;
}

/** Stores an event, and gives what `onEvent` should hear of it, if anything. */
async function storeOne(
  tx: Transaction,
  { account, visit, rows }: Storing,
  sent: SentEvent,
): Promise<OfficeEvent | undefined> {
  const sql = "store_event($1::jsonb, $2::json, $3::json, $4::jsonb)";
  const values = [toStored({ ...visit, held: [] }), ...rows.events([sent])];
  const [listed] = await call<(ListedDocument & { kind?: string }) | null>(tx, sql, values);
  const source = { account, device: visit.caller.device, version: sent.version };
  if (listed && (sent.kind === "append" || sent.kind === "seed")) {
    return { ...source, kind: sent.kind, link: reviveLink(sent.link) };
  }
  if (listed) return { ...source, kind: (listed.kind ?? sent.kind) as "issue", doc: reviveDocument(listed) };
  // The event stands even if the next one's `onEvent` fails.
  await tx.exec("RELEASE counterfoil_event; SAVEPOINT counterfoil_event");
  return undefined;
}

export async function grantRange(
  database: Database,
  account: string,
  message: RangeAsk,
): Promise<NumberRange> {
  const { device, claim, range } = message;
  const { requestId, size, signature } = range;
  const request = toStored({
    account,
    device,
    claim,
    range: { ...placeOf(range), requestId, size, signature },
  });
  try {
    // A pool drops the connection of a lone statement that fails, and here a refusal is such a failure.
    return (
      await database.transaction((tx) => call<NumberRange>(tx, "grant_account_range($1::jsonb)", [request]))
    )[0];
  } catch (error) {
    throw Object(error).code === "CF409" ? new Refusal(409, Object(error).message) : error;
  }
}
