// The entries that carry their wasm have it sorted into streams, which gzip packs a quarter smaller.
// The main stream is a list of phrases. A phrase is a few instructions with holes for their operands,
// and each kind of hole is filled from a stream of its own. scripts/build/pack.js splits a module so,
// and this joins it again. It is JavaScript because the build runs it too, as a check.

// The holes have bytes that are no opcodes. These copy a LEB128 number as it is.
export const FIRST_HOLE = 0xd8;
export const RARE_OPERAND = 0xd8;
export const BRANCH = 0xd9;
export const CALL = 0xda;
export const CONSTANT = 0xdb;
export const WIDE_CONSTANT = 0xdc;
export const ADDRESS = 0xdd;
export const ADDEND = 0xde;
export const LOAD_OFFSET = 0xdf;
export const STORE_OFFSET = 0xe0;
// A local, by how many others have been used since. The last two need no stream.
export const LOCAL_READ = 0xe1;
export const LOCAL_WRITE = 0xe2;
export const LATEST_LOCAL = 0xe3;
export const LOCAL_BEFORE = 0xe4;
// A function tells once which local points to its stack frame, and how large that is.
export const FRAME_LOCAL = 0xe5;
export const NEW_FRAME_LOCAL = 0xe6;
export const FRAME_SIZE = 0xe7;
export const NEW_FRAME_SIZE = 0xe8;
// An offset, by how many words it lies past the last of its kind. The first is a `FRAME_STEP` too.
export const SIGNED_FRAME_STEP = 0xe9;
export const FRAME_STEP = 0xea;
export const LOAD_STEP = 0xeb;
export const STORE_STEP = 0xec;
// Around a function's body. The size that stands before it is worked out.
export const BODY_START = 0xed;
export const BODY_END = 0xee;
// A length, and that many bytes.
export const DECLARATIONS = 0xef;
export const BRANCH_TABLE = 0xf0;
export const RARE_BYTES = 0xf1;
export const SECTIONS = 0xf2;
export const LAST_HOLE = 0xf2;

// A hole's stream has the hole's number. A number's later bytes, and a run's, are `REST` further on.
export const REST = LAST_HOLE + 1 - FIRST_HOLE;
export const PHRASE_TABLE = FIRST_HOLE + 2 * REST;
export const PHRASES = PHRASE_TABLE + 1;

export const PHRASE_COUNT = 256;
/** The locals whose numbers take one byte, in the order that each function starts with. */
export const FIRST_LOCALS = Uint8Array.from({ length: 128 }, (_, local) => local);

/** @param {ArrayBuffer} buffer The module's length and each stream's start, in 32 bits, and the streams. */
export function joinStreams(buffer) {
  const header = new DataView(buffer);
  const source = new Uint8Array(buffer);
  const module = new Uint8Array(header.getUint32(0));
  const cursors = new Int32Array(PHRASES + 1);
  for (let stream = FIRST_HOLE; stream <= PHRASES; stream++) {
    cursors[stream] = header.getUint32(4 * (1 + stream - FIRST_HOLE));
  }
  // The table has each phrase's length, and then the phrases.
  const starts = new Int32Array(PHRASE_COUNT + 1).fill(cursors[PHRASE_TABLE] + PHRASE_COUNT);
  for (let phrase = 0; phrase < PHRASE_COUNT; phrase++) {
    starts[phrase + 1] = starts[phrase] + source[cursors[PHRASE_TABLE] + phrase];
  }
  expand(source, cursors, starts, module);
  return module;
}

/**
 * It runs once, on a cold JIT. So it calls nothing for the common holes, and is small enough to compile soon.
 * @param {Uint8Array} source @param {Int32Array} cursors @param {Int32Array} starts @param {Uint8Array} module
 */
function expand(source, cursors, starts, module) {
  const locals = FIRST_LOCALS.slice();
  /** What each kind of hole was last filled with. */
  const latest = new Int32Array(LAST_HOLE + 1);
  let at = 0;
  for (let next = cursors[PHRASES], length = source.length; next < length; next++) {
    for (let part = starts[source[next]], end = starts[source[next] + 1]; part < end; part++) {
      const hole = source[part];
      if (hole < FIRST_HOLE || hole > LAST_HOLE) {
        module[at++] = hole;
      } else if (hole <= STORE_OFFSET) {
        module[at] = source[cursors[hole]++];
        while (module[at++] > 127) module[at] = source[cursors[hole === CALL ? hole : hole + REST]++];
      } else if (hole <= LOCAL_BEFORE) {
        let age = hole < LATEST_LOCAL ? source[cursors[hole]++] : hole - LATEST_LOCAL;
        const local = locals[age];
        for (; age > 0; age--) locals[age] = locals[age - 1];
        module[at++] = locals[0] = local;
      } else if (hole <= NEW_FRAME_LOCAL) {
        if (hole === NEW_FRAME_LOCAL) latest[FRAME_LOCAL] = source[cursors[hole]++];
        module[at++] = latest[FRAME_LOCAL];
      } else if (hole <= STORE_STEP) {
        const kind = hole <= NEW_FRAME_SIZE ? FRAME_SIZE : hole === SIGNED_FRAME_STEP ? FRAME_STEP : hole;
        if (hole === NEW_FRAME_SIZE) latest[kind] = 16 * source[cursors[hole]++];
        else if (hole !== FRAME_SIZE) latest[kind] = (latest[kind] + 4 * source[cursors[kind]++]) & 1023;
        at = writeNumber(module, at, latest[kind], hole <= SIGNED_FRAME_STEP);
      } else if (hole === BODY_START) {
        locals.set(FIRST_LOCALS);
        latest[FRAME_STEP] = latest[LOAD_STEP] = latest[STORE_STEP] = 0;
        latest[BODY_START] = at;
      } else if (hole === BODY_END) {
        at = prependSize(module, latest[BODY_START], at);
      } else {
        for (let left = source[cursors[hole]++]; left > 0; left--)
          module[at++] = source[cursors[hole + REST]++];
      }
    }
  }
}

/** Gives the body's new end. @param {Uint8Array} module @param {number} start @param {number} end */
function prependSize(module, start, end) {
  const sizeBytes = Math.ceil((32 - Math.clz32(end - start)) / 7);
  module.copyWithin(start + sizeBytes, start, end);
  writeNumber(module, start, end - start, false);
  return end + sizeBytes;
}

/**
 * Writes a number that is not negative as LEB128, and gives the place after it.
 * @param {Uint8Array} bytes @param {number} start @param {number} value @param {boolean} isSigned
 */
export function writeNumber(bytes, start, value, isSigned) {
  let at = start;
  let rest = value;
  for (; rest >= (isSigned ? 64 : 128); rest >>= 7) bytes[at++] = rest | 128;
  bytes[at] = rest;
  return at + 1;
}
