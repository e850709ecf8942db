// Puts functions that are alike side by side, since gzip finds only repeats that are near.

import { writeNumber } from "../../pkg/src/streams.js";
import { isMemoryAccess, Op, readModule } from "./instructions.js";

/** @typedef {import("./instructions.js").Body} Body */

const RUN_LENGTH = 6;
/** A run that more functions have tells nothing about any of them. */
const MOST_SHARERS = 200;
/** How much likeness to a function still counts once another has been placed after it. */
const FADING = 0.95;

const CUSTOM_SECTION = 0;
const FUNCTION_NAMES = 1;

/**
 * Names each function for its place, since wasm-opt can sort by names.
 * @param {Buffer} module It has no names.
 */
export function nameByLikeness(module) {
  const imports = WebAssembly.Module.imports(new WebAssembly.Module(new Uint8Array(module)));
  const firstIndex = imports.filter(({ kind }) => kind === "function").length;
  const order = orderByLikeness(readModule(module).bodies);
  const names = order.flatMap((_, index) => [
    ...number(firstIndex + index),
    ...sized(Buffer.from(`f${String(order.indexOf(index)).padStart(6, "0")}`)),
  ]);
  const section = [
    ...sized(Buffer.from("name")),
    FUNCTION_NAMES,
    ...sized([...number(order.length), ...names]),
  ];
  return Buffer.concat([module, Buffer.from([CUSTOM_SECTION, ...sized(section)])]);
}

/** @param {number} value */
function number(value) {
  const bytes = new Uint8Array(5);
  return bytes.subarray(0, writeNumber(bytes, 0, value, false));
}

/** @param {number[] | Buffer} bytes */
function sized(bytes) {
  return [...number(bytes.length), ...bytes];
}

/** The bodies' indexes, each followed by the one that is most like the last few. @param {Body[]} bodies */
function orderByLikeness(bodies) {
  const traits = bodies.map(traitsOf);
  /** @type {Map<string, number[]>} */
  const sharers = new Map();
  for (const [index, own] of traits.entries()) {
    for (const trait of own) {
      const others = sharers.get(trait) ?? [];
      others.push(index);
      sharers.set(trait, others);
    }
  }

  const likeness = new Float64Array(bodies.length);
  const order = [];
  for (let placed = 0; order.length < bodies.length; placed = likeness.indexOf(Math.max(...likeness))) {
    order.push(placed);
    likeness[placed] = -Infinity;
    for (const index of likeness.keys()) likeness[index] *= FADING;
    for (const trait of traits[placed]) {
      const others = sharers.get(trait) ?? [];
      if (others.length > MOST_SHARERS) continue;
      for (const other of others) {
        likeness[other] += 1 / Math.sqrt(others.length * traits[placed].length * traits[other].length);
      }
    }
  }
  return order;
}

/** The functions that it calls, and its runs of instructions. @param {Body} body */
function traitsOf({ instructions }) {
  const words = instructions.map(({ opcode, value }) =>
    opcode === Op.CALL || (isMemoryAccess(opcode) && opcode < Op.FIRST_STORE) ? `${opcode}:${value}` : opcode,
  );
  const starts = Math.max(1, words.length + 1 - RUN_LENGTH);
  const runs = Array.from({ length: starts }, (_, start) => words.slice(start, start + RUN_LENGTH).join());
  const calls = instructions.filter(({ opcode }) => opcode === Op.CALL).map(({ value }) => `call ${value}`);
  return [...new Set([...runs, ...calls])];
}
