import { createHash } from "node:crypto";

/** A seeded generator: each call gives a whole number from 0 up to, but not including, `bound`. */
export function seededRandom(seed) {
  let draws = 0;
  return (bound) => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() % bound;
}
