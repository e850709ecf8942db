// A panic traps at once and prints nothing, so its message, file and line are never read. Stable Rust
// cannot leave them out.

import { SetupError } from "../tools/system.js";

/** A `core::panic::Location`: the address and length of a path, a line and a column. */
const SITE_BYTES = 16;
const LONGEST_PATH = 300;
/** The standard library's longer ones. One that a new compiler words otherwise only stays. */
const MESSAGES = [
  /assertion failed: (self\.peeked\.is_none\(\)|idx < CAPACITY|src\.len\(\) == dst\.len\(\))/g,
  /assertion failed: edge\.height == self(\.node)?\.height - 1/g,
  /attempt to (divide|calculate the remainder) (with overflow|by zero|with a divisor of zero)/g,
  /attempt to join into collection with len > usize::MAX/g,
  /called `(Option|Result)::unwrap\(\)` on an? `(None|Err)` value/g,
  /index out of bounds: the len is | but the index is |slice index starts at /g,
  /range (start|end) index | out of range for slice of length |(`at` split|insertion|removal) index \(is /g,
  /copy_from_slice: source slice length \(|\) does not match destination slice length \(/g,
  /cannot access a Thread Local Storage value during or after destruction: /g,
  /Attempted to initialize thread-local while it is being dropped/g,
  /one-time initialization may not be performed recursively/g,
  /a formatting trait implementation returned an error when the underlying stream did not/g,
  /internal error: entered unreachable code(: The JS binding should only ever produce [ -~]+' value)?/g,
  /(Hash table )?capacity overflow|Tried to shrink to a larger capacity|chunk size must be non-zero/g,
  /`async fn` resumed after completion|RefCell already (mutably )?borrowed/g,
];

/**
 * Zeroes them in a module's constants.
 * @param {Buffer} constants @param {number} address Where they are in memory.
 */
export function blankPanicSites(constants, address) {
  /** @type {[start: number, length: number][]} */
  const unread = [];
  for (let at = 0; at + SITE_BYTES <= constants.length; at += 4) {
    const [start, length] = [constants.readUInt32LE(at) - address, constants.readUInt32LE(at + 4)];
    if (start < 0 || length > LONGEST_PATH) continue;
    if (
      /^[!-~]+\.rs$/.test(constants.toString("latin1", start, start + length)) &&
      constants[start + length] === 0
    ) {
      unread.push([at, SITE_BYTES], [start, length]);
    }
  }
  if (unread.length === 0)
    throw new SetupError("Rust's panic locations have changed. Update scripts/build/panic-sites.js.");
  const text = constants.toString("latin1");
  for (const message of MESSAGES) {
    for (const found of text.matchAll(message)) unread.push([found.index, found[0].length]);
  }
  for (const [start, length] of unread) constants.fill(0, start, start + length);
}
