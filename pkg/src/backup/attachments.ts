// The parts of a value that the file stores as plain bytes, after the JSON of their page.

import { parse, stringify } from "devalue";
import { damaged, tagOf } from "./arguments.js";
import type { ByteReader } from "./blocks.js";
import { BLOCK_BYTES } from "./limits.js";

export type Attachment = ArrayBuffer | Blob | CryptoKey;
export type Label = [kind: string, length: number];

export interface Packed {
  label: Label;
  content: Uint8Array | Blob;
}

export async function pack(attachment: Attachment): Promise<Packed> {
  if (tagOf(attachment) === "CryptoKey") {
    const { algorithm, usages } = attachment as CryptoKey;
    const jwk = await crypto.subtle.exportKey("jwk", attachment as CryptoKey);
    const content = new TextEncoder().encode(stringify([jwk, structuredClone(algorithm), [...usages]]));
    return { label: ["key", content.length], content };
  }
  if ("size" in attachment) return { label: ["blob", attachment.size], content: attachment };
  const content = new Uint8Array(attachment as ArrayBuffer);
  return { label: ["buffer", content.length], content };
}

/** A Blob comes a block at a time, so that it is never in memory whole. */
export async function* bytesOf({ content }: Packed): AsyncGenerator<Uint8Array> {
  if (!("size" in content)) return yield content;
  for (let start = 0; start < content.size; start += BLOCK_BYTES) {
    const slice = content.slice(start, start + BLOCK_BYTES);
    const bytes = new Uint8Array(await slice.arrayBuffer());
    if (bytes.length !== slice.size) throw new Error("The Blob is shorter than its size.");
    yield bytes;
  }
}

export async function unpack([kind, length]: Label, content: ByteReader): Promise<Attachment> {
  if (kind === "blob") {
    const parts = [];
    for (let left = length; left > 0; left -= BLOCK_BYTES) {
      parts.push(new Blob([await content.exactly(Math.min(left, BLOCK_BYTES))]));
    }
    return new Blob(parts);
  }
  if (kind !== "buffer" && kind !== "key") throw damaged("is damaged: an attachment is of no known kind");
  const bytes = await content.exactly(length);
  if (kind === "buffer") return bytes.buffer;
  try {
    const [jwk, algorithm, usages] = parse(new TextDecoder().decode(bytes));
    return await crypto.subtle.importKey("jwk", jwk, algorithm, true, usages);
  } catch (cause) {
    throw damaged("holds a CryptoKey that cannot be imported here", cause);
  }
}
