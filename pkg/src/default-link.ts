// The default `link`: SHA-256 over the canonical JSON of an entry and the previous link's value.
// Stored chains depend on the exact bytes that are hashed, which docs/reference/hashing.md defines.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";
import { checkKeptByJson } from "./kept-by-json.js";
import type { Entry, Link } from "./types.js";

type Previous = Pick<Link, "value"> | null;

/** Hashes an entry. WebCrypto is not used, since pages on plain http lack it and it is asynchronous. */
export function defaultLink({ key, seq, at, kind, doc, data, reason }: Entry, previous: Previous): string {
  const message = {
    ...{ key, seq, at, kind, doc, reason },
    // A void's hash leaves out the data. A document issued before its series joined the chain may hold
    // data that JSON cannot keep, and must still be voidable.
    data: kind === "void" ? undefined : data,
    previous: previous ? previous.value : null,
  };
  checkKeptByJson(message);
  return bytesToHex(sha256(utf8ToBytes(canonicalize(message) as string)));
}

/**
 * Checks a link by hashing its entry again. If `defaultLink` refuses the stored data, that data cannot
 * be what was first hashed, so the link is bad.
 */
export function defaultCheck(entry: Entry, previous: Previous, value: unknown): boolean {
  try {
    return defaultLink(entry, previous) === value;
  } catch {
    return false;
  }
}
