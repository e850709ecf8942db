// Gives each shape of instruction a byte, and the bytes that are left over to the commonest runs of them.

import { PHRASE_COUNT } from "../../pkg/src/streams.js";
import { SetupError } from "../tools/system.js";

const LONGEST_PHRASE = 255;

/** @param {number[][]} shapes @param {boolean} thorough */
export function makePhrases(shapes, thorough) {
  /** @type {number[][]} */
  const table = [];
  /** @type {Map<string, number>} */
  const numbers = new Map();
  /** @type {Uint8Array} */
  let phrases = Uint8Array.from(shapes, (shape) => {
    const name = String(shape);
    const number = numbers.get(name) ?? table.push(shape) - 1;
    numbers.set(name, number);
    return number;
  });
  if (table.length > PHRASE_COUNT) {
    throw new SetupError("The wasm has too many shapes. Lower WHOLE_INSTRUCTIONS in scripts/build/holes.js.");
  }
  while (thorough && table.length < PHRASE_COUNT) {
    const [first, second] = bestPair(phrases, table);
    phrases = joinPairs(phrases, first, second, table.push([...table[first], ...table[second]]) - 1);
  }
  const lengths = Array.from({ length: PHRASE_COUNT }, (_, number) => table[number]?.length ?? 0);
  return { table: [...lengths, ...table.flat()], phrases };
}

/** The neighbours that save the most bits as one. @param {Uint8Array} phrases @param {number[][]} table */
function bestPair(phrases, table) {
  const singles = new Int32Array(PHRASE_COUNT);
  const pairs = new Int32Array(PHRASE_COUNT ** 2);
  for (const phrase of phrases) singles[phrase]++;
  for (let at = 1; at < phrases.length; at++) pairs[phrases[at - 1] * PHRASE_COUNT + phrases[at]]++;
  let best = { saving: -Infinity, pair: [0, 0] };
  pairs.forEach((count, index) => {
    if (count === 0) return;
    const pair = [Math.floor(index / PHRASE_COUNT), index % PHRASE_COUNT];
    const byChance = (singles[pair[0]] * singles[pair[1]]) / phrases.length;
    const saving = count * Math.log(count / byChance);
    const fits = table[pair[0]].length + table[pair[1]].length <= LONGEST_PHRASE;
    if (fits && saving > best.saving) best = { saving, pair };
  });
  return best.pair;
}

/** @param {Uint8Array} phrases @param {number} first @param {number} second @param {number} joined */
function joinPairs(phrases, first, second, joined) {
  let length = 0;
  for (let at = 0; at < phrases.length; at++) {
    const isPair = phrases[at] === first && phrases[at + 1] === second;
    phrases[length++] = isPair ? joined : phrases[at];
    if (isPair) at++;
  }
  return phrases.subarray(0, length);
}
