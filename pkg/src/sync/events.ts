// A request's events as JSON.

import type { LogEvent } from "../host.js";
import { checkSendable } from "../kept-by-json.js";

/** These repeat SENT_VALUE_BYTES and SENT_LINK_BYTES of src/engine/limits.rs, which bind the store once it is tied. */
const VALUE_BYTES = 1024 * 1024;
const LINK_BYTES = 16 * 1024;

/** The first events that fit into about `room` characters, and always at least one. */
export function encodeEvents(events: LogEvent[], room: number): string[] {
  const encoded: string[] = [];
  for (const event of events) {
    const json = encode(event);
    room -= json.length;
    if (room < 0 && encoded.length > 0) break;
    encoded.push(json);
  }
  return encoded;
}

/**
 * A store may hold values from before it was tied that JSON would change. An event with such data is sent as
 * lost, so that head office lists its number as missing instead of storing other data than the device has.
 * A link's value that JSON would change is only left out, since it must not cost the sale beside it.
 */
function encode(event: LogEvent): string {
  const { seq, stamp, version, doc, link } = event;
  if (![doc?.data, doc?.personal, link?.data, link?.doc].every((value) => isSendable(value, VALUE_BYTES))) {
    return JSON.stringify({ seq, stamp, version, kind: "lost" });
  }
  for (const holder of [doc?.link, doc?.voided?.link, link]) {
    if (holder && !isSendable(holder.value, LINK_BYTES)) holder.value = undefined;
  }
  if (link && !isSendable(link.previous, LINK_BYTES)) link.previous = null;
  return JSON.stringify(event);
}

function isSendable(value: unknown, mostBytes: number): boolean {
  try {
    checkSendable("", value, mostBytes);
    return true;
  } catch {
    return false;
  }
}
