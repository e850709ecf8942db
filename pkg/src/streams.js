// Sorts the bytes of a wasm module by what they mean (opcodes, locals, offsets and so on), and back.
// Gzip packs the sorted form a sixth smaller. JavaScript, because the build runs it too.

const OTHER = 0;
const OPCODE = 1;
const DECLARATION = 2;
const BLOCK_TYPE = 3;
const BRANCH = 4;
const CALL = 5;
const LOCAL_READ = 6;
const LOCAL_WRITE = 7;
const WIDE_CONSTANT = 8;
// Keeps only how many bytes each function's size takes, since joining can work the size out.
const BODY_SIZE = 9;
// Each of these takes two streams: a number's first byte, and then the rest of it.
const CONSTANT = 10;
const LOAD_OFFSET = 12;
const STORE_OFFSET = 14;
const STREAM_COUNT = 16;
const HEADER_BYTES = 4 * STREAM_COUNT;

const CODE_SECTION = 10;

/**
 * Visits every byte of a module in order. Splitting and joining share this walk, so they agree.
 * @param {number} length
 * @param {(stream: number, position: number) => number} move Carries one byte over, and gives it.
 * @param {(sizePosition: number, start: number, end: number) => void} [afterBody]
 */
function walk(length, move, afterBody) {
  let position = 0;

  /** @param {number} stream @param {number} count */
  function bytes(stream, count) {
    for (let left = count; left > 0; left--) move(stream, position++);
  }

  /** A LEB128 number. @param {number} stream */
  function number(stream, laterStream = stream) {
    let byte = move(stream, position++);
    let value = byte & 127;
    for (let shift = 7; byte > 127; shift += 7) {
      byte = move(laterStream, position++);
      value |= (byte & 127) << shift;
    }
    return value;
  }

  /** @param {number} stream @param {number} count */
  function numbers(stream, count) {
    for (let left = count; left > 0; left--) number(stream);
  }

  /** Gives the opcode. */
  function instruction() {
    const opcode = move(OPCODE, position++);
    if (opcode === 0x20) number(LOCAL_READ);
    else if (opcode === 0x21 || opcode === 0x22) number(LOCAL_WRITE);
    else if (opcode === 0x41) number(CONSTANT, CONSTANT + 1);
    else if (opcode >= 0x28 && opcode <= 0x3e) {
      number(OPCODE); // The alignment, which the opcode nearly always implies.
      const stream = opcode < 0x36 ? LOAD_OFFSET : STORE_OFFSET;
      number(stream, stream + 1);
    } else if (opcode === 0x10) number(CALL);
    else if (opcode >= 0x02 && opcode <= 0x04) number(BLOCK_TYPE);
    else if (opcode === 0x0c || opcode === 0x0d) number(BRANCH);
    else if (opcode === 0x0e) numbers(BRANCH, number(BRANCH) + 1);
    else if (opcode === 0x42) number(WIDE_CONSTANT);
    else if (opcode === 0x43 || opcode === 0x44) bytes(WIDE_CONSTANT, opcode === 0x43 ? 4 : 8);
    // The few operands of the rarer instructions stay among the opcodes.
    else if (opcode === 0x11 || opcode === 0x1c) numbers(OPCODE, 2);
    else if (opcode === 0xfc) numbers(OPCODE, [2, 1, 2, 1, 2, 1, 2, 1, 1, 1][number(OPCODE) - 8] ?? 0);
    else if ((opcode >= 0x23 && opcode <= 0x40) || opcode === 0xd0 || opcode === 0xd2) number(OPCODE);
    return opcode;
  }

  function functionBody() {
    const sizePosition = position;
    number(BODY_SIZE);
    const start = position;
    numbers(DECLARATION, 2 * number(DECLARATION));
    for (let depth = 1; depth > 0 && position < length; ) {
      const opcode = instruction();
      if (opcode >= 0x02 && opcode <= 0x04) depth++;
      else if (opcode === 0x0b) depth--;
    }
    afterBody?.(sizePosition, start, position);
  }

  bytes(OTHER, 8);
  while (position < length) {
    const section = move(OTHER, position++);
    const size = number(OTHER);
    if (section !== CODE_SECTION) bytes(OTHER, size);
    else for (let left = number(OTHER); left > 0; left--) functionBody();
  }
}

/** Gives where each stream starts, as 32-bit numbers, and then the streams. @param {Uint8Array} module */
export function splitStreams(module) {
  /** @type {number[][]} */
  const streams = Array.from({ length: STREAM_COUNT }, () => []);
  walk(module.length, (stream, position) => {
    streams[stream].push(stream === BODY_SIZE ? module[position] & 128 : module[position]);
    return module[position];
  });
  const split = new Uint8Array(HEADER_BYTES + module.length);
  let start = HEADER_BYTES;
  for (const [index, stream] of streams.entries()) {
    new DataView(split.buffer).setUint32(4 * index, start);
    split.set(stream, start);
    start += stream.length;
  }
  return split;
}

/** Undoes `splitStreams`. @param {ArrayBuffer} buffer */
export function joinStreams(buffer) {
  const header = new DataView(buffer);
  const cursors = Int32Array.from({ length: STREAM_COUNT }, (_, index) => header.getUint32(4 * index));
  const split = new Uint8Array(buffer);
  const module = new Uint8Array(split.length - HEADER_BYTES);
  walk(
    module.length,
    (stream, position) => {
      module[position] = split[cursors[stream]++];
      return module[position];
    },
    (sizePosition, start, end) => {
      for (let at = sizePosition, size = end - start; at < start; at++, size >>= 7) module[at] |= size & 127;
    },
  );
  return module;
}
