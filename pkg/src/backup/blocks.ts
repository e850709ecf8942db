// The file's outer layer, which is the same in every version: a signature, then blocks with checksums.

import crc32 from "crc-32";
import { damaged } from "./arguments.js";
import { BLOCK_BYTES } from "./limits.js";

export type Bytes = Uint8Array<ArrayBuffer>;

/**
 * The signature ends in three bytes that a transfer in text mode would change, so such damage is
 * detected.
 */
const SIGNATURE = new TextEncoder().encode("Counterfoil backup\r\n\x1a");
const UINT_BYTES = 4;

export function uintBytes(number: number): Bytes {
  const bytes = new Uint8Array(UINT_BYTES);
  new DataView(bytes.buffer).setUint32(0, number, true);
  return bytes;
}

export function join(pieces: Uint8Array[]): Bytes {
  const bytes = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    bytes.set(piece, offset);
    offset += piece.length;
  }
  return bytes;
}

/** Each checksum covers all content so far, so a block that is lost, repeated or moved shows too. */
export async function* toBlocks(content: AsyncIterable<Uint8Array>): AsyncGenerator<Bytes> {
  let lead = [SIGNATURE];
  let checksum = 0;
  for await (const piece of content) {
    for (let start = 0; start < piece.length; start += BLOCK_BYTES) {
      const block = piece.subarray(start, start + BLOCK_BYTES);
      checksum = crc32.buf(block, checksum);
      yield join([...lead, uintBytes(block.length), block, uintBytes(checksum)]);
      lead = [];
    }
  }
}

/** The content of the blocks. No byte is given before its checksum has been checked. */
export async function* fromBlocks(file: ByteReader): AsyncGenerator<Uint8Array> {
  for (const expected of SIGNATURE) {
    if ((await file.some(1))[0] !== expected) throw damaged("does not begin as one that backUp wrote");
  }
  let checksum = 0;
  while (!(await file.isAtEnd())) {
    const length = await file.uint();
    if (length === 0 || length > BLOCK_BYTES) throw damaged("is damaged: a block has an impossible length");
    const block = await file.exactly(length);
    checksum = crc32.buf(block, checksum);
    if ((await file.uint()) !== checksum >>> 0) throw damaged("is damaged: a checksum does not match");
    yield block;
  }
}

/** Reads bytes from a series of chunks as if they were one. No chunk may be empty. */
export class ByteReader {
  readonly #chunks: AsyncIterator<Uint8Array>;
  #rest: Uint8Array = new Uint8Array();

  constructor(chunks: AsyncIterator<Uint8Array>) {
    this.#chunks = chunks;
  }

  async isAtEnd(): Promise<boolean> {
    if (this.#rest.length === 0) this.#rest = (await this.#chunks.next()).value ?? this.#rest;
    return this.#rest.length === 0;
  }

  /** From one to `most` bytes, which stay valid only until the next read. */
  async some(most: number): Promise<Uint8Array> {
    if (await this.isAtEnd()) throw damaged("is cut short");
    const bytes = this.#rest.subarray(0, most);
    this.#rest = this.#rest.subarray(bytes.length);
    return bytes;
  }

  /** Takes memory only as bytes arrive, so a false length costs no more than the file holds. */
  async exactly(length: number): Promise<Bytes> {
    const pieces = [];
    for (let left = length; left > 0; ) {
      const piece = new Uint8Array(await this.some(left));
      if (piece.length === length) return piece;
      pieces.push(piece);
      left -= piece.length;
    }
    return join(pieces);
  }

  async uint(): Promise<number> {
    return new DataView((await this.exactly(UINT_BYTES)).buffer).getUint32(0, true);
  }
}
