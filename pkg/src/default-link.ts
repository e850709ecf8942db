// The default `link`: SHA-256 over the canonical JSON of an entry and the value before it. Stored chains
// depend on every byte of this, and docs/chains.md defines them.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";
import { checkKeptByJson } from "./kept-by-json.js";
import type { Entry, Link } from "./types.js";

type Previous = Pick<Link, "value"> | null;

/** WebCrypto is not used, since plain http lacks it and its answer would come a task later. */
export function defaultLink({ key, seq, at, kind, doc, data, reason }: Entry, previous: Previous): string {
  const message = {
    ...{ key, seq, at, kind, doc, reason },
    // A document from before its series joined the chain may hold any data, and must still be voidable.
    data: kind === "void" ? undefined : data,
    previous: previous ? previous.value : null,
  };
  checkKeptByJson(message);
  return bytesToHex(sha256(utf8ToBytes(canonicalize(message) as string)));
}

/** Stored data that `defaultLink` refuses cannot be what it once hashed, so that link is bad. */
export function defaultCheck(entry: Entry, previous: Previous, value: unknown): boolean {
  try {
    return defaultLink(entry, previous) === value;
  } catch {
    return false;
  }
}
