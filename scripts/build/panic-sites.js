// A panic traps at once and prints nothing, so the file and line of each place that can panic are
// never read. Stable Rust cannot leave them out.

import { SetupError } from "../tools/system.js";

/** A `core::panic::Location`: the address and length of a path, a line and a column. */
const SITE_BYTES = 16;
const LONGEST_PATH = 300;

/**
 * Zeroes those places and their paths in a module's constants.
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
  for (const [start, length] of unread) constants.fill(0, start, start + length);
}
