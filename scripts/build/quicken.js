// Replaces the parts of wasm-bindgen's glue that are slow in profiles of the hot calls.

import { replaceOnce } from "./glue.js";

/** @typedef {{ start: number, end: number }} Span A range of addresses in the wasm's memory. */

const SLOW_GROWTH_CHECK =
  "cachedDataViewMemory0.buffer.detached === true || (cachedDataViewMemory0.buffer.detached === undefined && cachedDataViewMemory0.buffer !== wasm.memory.buffer)";

/** @param {string} glue @param {Span} constants */
export function quicken(glue, constants) {
  const steps = [noticeGrowthCheaply, useArrayLiterals];
  return steps.reduce((text, step) => step(text), rememberConstantTexts(glue, constants));
}

/** The glue asks on most calls whether the memory has grown, and `length` is the cheapest way to tell. @param {string} glue */
function noticeGrowthCheaply(glue) {
  const byLength = replaceOnce(glue, "Uint8ArrayMemory0.byteLength === 0", "Uint8ArrayMemory0.length === 0");
  const byView = replaceOnce(
    byLength,
    SLOW_GROWTH_CHECK,
    "viewedBytes !== (viewedBytes = getUint8ArrayMemory0())",
  );
  return `let viewedBytes;\n${byView}`;
}

/** Engines do not optimise `Array.of`. @param {string} glue */
function useArrayLiterals(glue) {
  return glue.replace(/\bArray\.of\(([\w, ]*)\)/g, "[$1]");
}

/** Decodes each constant text once, since every commit passes the same names of events and fields. @param {string} glue @param {Span} constants */
function rememberConstantTexts(glue, { start, end }) {
  const remembering = `const constantTexts = new Map();
function getStringFromWasm0(address, length) {
  if (address < ${start} || address >= ${end}) return decodeString(address, length);
  const key = length * ${end - start} + address;
  let text = constantTexts.get(key);
  if (text === undefined) constantTexts.set(key, (text = decodeString(address, length)));
  return text;
}
function decodeString(`;
  return replaceOnce(glue, "function getStringFromWasm0(", remembering);
}
