import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../scripts/tools/system.js";
import { scratchDirectory } from "./scratch.js";

/**
 * Compiles signal-storm.c. Gives the variables that load it into WebKit, and a function that counts the
 * signals which have so far arrived where they can do harm.
 */
export function buildSignalStorm() {
  const directory = scratchDirectory();
  const [library, hits] = [join(directory, "signal-storm.so"), join(directory, "hits")];
  run("cc", ["-O2", "-Wall", "-shared", "-fPIC", "tests/support/signal-storm.c", "-o", library]);
  writeFileSync(hits, Buffer.alloc(8));
  return {
    env: { LD_PRELOAD: library, SIGNAL_STORM_HITS: hits },
    countHits: () => Number(readFileSync(hits).readBigUInt64LE()),
  };
}
