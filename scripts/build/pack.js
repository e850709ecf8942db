// The form of the wasm that the default entry carries: sorted into streams, then gzipped.

import { gzipSync } from "node:zlib";
import { BODY_SIZE, joinStreams, STREAM_COUNT, weave } from "../../pkg/src/streams.js";
import { SetupError } from "../tools/system.js";

/** @param {Buffer} module @param {boolean} thorough */
export async function pack(module, thorough) {
  const split = splitStreams(module);
  if (!module.equals(joinStreams(split.buffer))) {
    throw new SetupError("The wasm has an instruction that pkg/src/streams.js does not know.");
  }
  if (!thorough) return gzipSync(split, { level: 1 });
  // Zopfli writes ordinary gzip, 5% smaller than zlib's best.
  const { gzipAsync } = await import("@gfx/zopfli");
  return gzipAsync(split, { numiterations: 15, blocksplittingmax: 0 });
}

/**
 * Lets the joiner read the module itself, and notes which stream it asks for each byte.
 * So there is one parser, and the two directions agree.
 * @param {Uint8Array} module
 */
function splitStreams(module) {
  /** @type {number[][]} */
  const streams = Array.from({ length: STREAM_COUNT }, () => []);
  let position = 0;
  const recorder = new Proxy(new Uint8Array(), {
    get(_, index) {
      const stream = Math.floor(Number(index) / module.length);
      const byte = module[position++] & (stream === BODY_SIZE ? 128 : 255);
      streams[stream].push(byte);
      return byte;
    },
  });
  const cursors = Int32Array.from(streams, (_, stream) => stream * module.length);
  weave(module.length, recorder, cursors);

  let start = 4 * STREAM_COUNT;
  const split = new Uint8Array(start + module.length);
  for (const [index, stream] of streams.entries()) {
    new DataView(split.buffer).setUint32(4 * index, start);
    split.set(stream, start);
    start += stream.length;
  }
  return split;
}
