// Coverage-guided fuzzing. Each target keeps its corpus and its failing inputs under target/fuzz.

import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildRustFuzzer, buildScriptFuzzer, fuzzDirectory } from "../tools/fuzzers.js";
import { attempt, SetupError } from "../tools/system.js";

/** @type {Record<string, (target: string) => string[] | Promise<string[]>>} */
const builders = {
  texts: buildRustFuzzer,
  cells: buildRustFuzzer,
  records: buildRustFuzzer,
  backup: buildScriptFuzzer,
  server: buildScriptFuzzer,
};

export const fuzzTargets = Object.keys(builders);

/** An input that takes longer than this has hung, even on a loaded machine. */
const secondsForOneInput = 60;
const longestInput = 4_096;

/**
 * Fuzzes a target on one core, or runs it on the one input in the file `replay`.
 * @param {string} target @param {{ seconds: number, replay?: string }} options
 */
export async function fuzz(target, { seconds, replay }) {
  const [program, ...args] = await builders[target](target);
  const [corpus, seeds, failures] = ["corpus", "seeds", "failures"].map((name) => {
    const directory = join(fuzzDirectory, target, name);
    mkdirSync(directory, { recursive: true });
    return directory;
  });
  args.push(
    `-max_total_time=${seconds}`,
    `-timeout=${secondsForOneInput}`,
    `-max_len=${longestInput}`,
    `-artifact_prefix=${failures}/`,
    "-print_funcs=0",
    "-print_final_stats=1",
    ...(replay ? [resolve(replay)] : [corpus, seeds]),
  );
  if (attempt(program, args, { env: { FUZZ_TARGET: target, FUZZ_SEEDS: seeds } })) return;
  throw new SetupError(
    `The target ${target} failed. Failing inputs are kept in ${failures}.\n` +
      `Repeat one with \`npm run fuzz -- --replay FILE ${target}\`.`,
  );
}
