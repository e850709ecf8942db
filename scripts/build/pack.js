// The form of the wasm that the default entry carries: sorted into streams, then gzipped.

import { gzipSync } from "node:zlib";
import { FIRST_HOLE, joinStreams } from "../../pkg/src/streams.js";
import { SetupError } from "../tools/system.js";
import { makeHoles } from "./holes.js";
import { isMemoryAccess, readModule } from "./instructions.js";
import { makePhrases } from "./phrases.js";

/** Four bytes, as a power of two. */
const WORD_ALIGNMENT = 2;

/** @param {Buffer} original @param {boolean} thorough */
export async function pack(original, thorough) {
  const module = Buffer.from(original);
  const split = withHeader(module.length, splitStreams(module, thorough));
  if (!module.equals(joinStreams(split.buffer))) {
    throw new SetupError("pkg/src/streams.js does not join the wasm as it was split.");
  }
  if (!thorough) return gzipSync(split, { level: 1 });
  // Zopfli writes ordinary gzip, 5% smaller than zlib's best.
  const { gzipAsync } = await import("@gfx/zopfli");
  return gzipAsync(split, { numiterations: 15, blocksplittingmax: 0 });
}

/** @param {Uint8Array} module Its alignments are lowered. @param {boolean} thorough */
function splitStreams(module, thorough) {
  const parts = readModule(module);
  // An alignment is only a hint, and one of eight bytes would be a second shape for the same work.
  for (const { opcode, operands } of parts.bodies.flatMap((body) => body.instructions)) {
    if (isMemoryAccess(opcode)) operands[0] = Math.min(operands[0], WORD_ALIGNMENT);
  }
  const { shapes, streams } = makeHoles(parts);
  const { table, phrases } = makePhrases(shapes, thorough);
  return [...streams.slice(FIRST_HOLE), table, phrases];
}

/** @param {number} moduleLength @param {ArrayLike<number>[]} streams */
function withHeader(moduleLength, streams) {
  let start = 4 * (1 + streams.length);
  const split = new Uint8Array(streams.reduce((length, stream) => length + stream.length, start));
  const header = new DataView(split.buffer);
  header.setUint32(0, moduleLength);
  for (const [index, stream] of streams.entries()) {
    header.setUint32(4 * (1 + index), start);
    split.set(stream, start);
    start += stream.length;
  }
  return split;
}
