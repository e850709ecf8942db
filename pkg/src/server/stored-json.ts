// JSON that PostgreSQL can hold. Its texts can have neither NUL nor a lone surrogate, so each of those is
// stored as U+FFFF and four hex digits, and so is U+FFFF itself.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";

/** An escaped backslash is matched too, so that the text after it is never taken for an escape. */
const UNSTORABLE = /\\\\|\\u(0000|d[89a-f]..)|\uffff/g;

export function toStored(value: unknown): string {
  return JSON.stringify(value).replace(UNSTORABLE, (match, code = "ffff") =>
    match === "\\\\" ? match : `\uffff${code}`,
  );
}

export function fromStored<T>(json: string): T {
  return JSON.parse(json.replaceAll("\uffff", "\\u"));
}

/** A text as the tables hold it. */
export function storedText(text: string): string {
  return JSON.parse(toStored(text));
}

/** SHA-256, in hex. */
export function hash(text: string): string {
  return bytesToHex(sha256(utf8ToBytes(text)));
}
