// The default entry carries its wasm sorted into streams by what each byte means (opcodes, locals,
// offsets and so on), which gzip packs a sixth smaller. This joins them again. It is JavaScript
// because the build runs it too, to learn which stream each byte belongs to.

const OTHER = 0;
const OPCODE = 1;
const DECLARATION = 2;
const BLOCK_TYPE = 3;
const BRANCH = 4;
const CALL = 5;
const LOCAL_READ = 6;
const LOCAL_WRITE = 7;
const WIDE_CONSTANT = 8;
/** Keeps only how many bytes each function's size takes, since joining can work the size out. */
export const BODY_SIZE = 9;
// Each of these takes two streams: a number's first byte, and then the rest of it.
const CONSTANT = 10;
const LOAD_OFFSET = 12;
const STORE_OFFSET = 14;
export const STREAM_COUNT = 16;

const CODE_SECTION = 10;
const END = 0x0b;
const NO_OPERAND = 0;
const SEVERAL_OPERANDS = 255;

/** For each opcode, the stream of its operand. Those of the rarer instructions stay among the opcodes. */
function operandStreams() {
  const streams = new Uint8Array(256)
    .fill(BLOCK_TYPE, 0x02, 0x05)
    .fill(BRANCH, 0x0c, 0x0e)
    .fill(LOCAL_WRITE, 0x21, 0x23)
    .fill(OPCODE, 0x23, 0x41)
    .fill(LOAD_OFFSET, 0x28, 0x36)
    .fill(STORE_OFFSET, 0x36, 0x3f);
  streams[0x10] = CALL;
  streams[0x20] = LOCAL_READ;
  streams[0x41] = CONSTANT;
  streams[0x42] = WIDE_CONSTANT;
  for (const opcode of [0xd0, 0xd2]) streams[opcode] = OPCODE;
  for (const opcode of [0x0e, 0x11, 0x1c, 0x43, 0x44, 0xfc]) streams[opcode] = SEVERAL_OPERANDS;
  return streams;
}

/**
 * Builds a module of `length` bytes, reading each byte of `source` once, in the module's order.
 * @param {number} length @param {ArrayLike<number>} source
 * @param {Int32Array} cursors Where each stream starts in `source`.
 */
export function weave(length, source, cursors) {
  const module = new Uint8Array(length);
  const operands = operandStreams();
  let position = 0;

  /** @param {number} stream @param {number} count */
  function bytes(stream, count) {
    for (const end = position + count; position < end; ) module[position++] = source[cursors[stream]++];
  }

  /** A LEB128 number. @param {number} stream */
  function number(stream) {
    for (let value = 0, shift = 0; ; shift += 7) {
      module[position] = source[cursors[stream]++];
      value |= (module[position] & 127) << shift;
      if ((module[position++] & 128) === 0) return value;
    }
  }

  /** @param {number} stream @param {number} count */
  function numbers(stream, count) {
    for (let left = count; left > 0; left--) number(stream);
  }

  /** @param {number} opcode */
  function severalOperands(opcode) {
    if (opcode === 0x0e) numbers(BRANCH, number(BRANCH) + 1);
    else if (opcode === 0x43 || opcode === 0x44) bytes(WIDE_CONSTANT, opcode === 0x43 ? 4 : 8);
    else if (opcode === 0xfc) numbers(OPCODE, [2, 1, 2, 1, 2, 1, 2, 1, 1, 1][number(OPCODE) - 8] ?? 0);
    else numbers(OPCODE, 2);
  }

  /** It runs once, on a cold JIT, where a call for each byte would double its time. */
  function instructions() {
    let at = position;
    for (let depth = 1; depth > 0 && at < length; ) {
      const opcode = source[cursors[OPCODE]++];
      module[at++] = opcode;
      let stream = operands[opcode];
      if (stream === NO_OPERAND) {
        if (opcode === END) depth--;
      } else if (stream === SEVERAL_OPERANDS) {
        position = at;
        severalOperands(opcode);
        at = position;
      } else {
        if (stream === BLOCK_TYPE) depth++;
        // The alignment, which the opcode nearly always implies.
        else if (stream >= LOAD_OFFSET) module[at++] = source[cursors[OPCODE]++];
        module[at] = source[cursors[stream]++];
        if (stream >= CONSTANT) stream++;
        while (module[at++] > 127) module[at] = source[cursors[stream]++];
      }
    }
    position = at;
  }

  function functionBody() {
    const sizePosition = position;
    number(BODY_SIZE);
    const start = position;
    numbers(DECLARATION, 2 * number(DECLARATION));
    instructions();
    for (let at = sizePosition, size = position - start; at < start; at++, size >>= 7) {
      module[at] |= size & 127;
    }
  }

  bytes(OTHER, 8);
  while (position < length) {
    const section = number(OTHER);
    const size = number(OTHER);
    if (section !== CODE_SECTION) bytes(OTHER, size);
    else for (let left = number(OTHER); left > 0; left--) functionBody();
  }
  return module;
}

/** @param {ArrayBuffer} buffer Where each stream starts, as 32-bit numbers, and then the streams. */
export function joinStreams(buffer) {
  const header = new DataView(buffer);
  const cursors = Int32Array.from({ length: STREAM_COUNT }, (_, index) => header.getUint32(4 * index));
  return weave(buffer.byteLength - 4 * STREAM_COUNT, new Uint8Array(buffer), cursors);
}
