// The content of a file of this version: a head, pages of records and a tail. docs/internals/storage.md has the layout.

import { CounterfoilError } from "../error.js";
import { bytesOf, type Packed, pack } from "./attachments.js";
import { join, uintBytes } from "./blocks.js";
import { BLOCK_BYTES, PAGE_RECORD_BYTES, PAGE_RECORDS, PAGE_TEXT_BYTES } from "./limits.js";
import type { Losses } from "./losses.js";
import { type Content, describe, type Key, type Records } from "./records.js";
import { encodeValue } from "./values.js";

export const VERSION = 1;

export interface Head {
  version: number;
  /** A random id, by which `restore` recognises a file that it has already restored. */
  id: string;
  /** An estimate, for showing progress. */
  records: number;
}

export interface Tail {
  madeAt: number;
  /** What the backup left out. */
  lost?: string[] | undefined;
}

interface Line {
  key: Key;
  keyLength: number;
  body: Uint8Array;
  json: string;
  attachments: Packed[];
}

export function writeHead(records: number): Uint8Array {
  const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return join(withLength(JSON.stringify({ version: VERSION, id, records } satisfies Head)));
}

export function writeTail(tail: Tail): Uint8Array {
  return join(withLength(JSON.stringify(tail)));
}

/** With `losses`, a record whose Blob cannot be read is left out and noted there. */
export async function* writePages(records: Records, losses?: Losses): AsyncGenerator<Uint8Array> {
  let [lines, size] = [[] as Line[], 0];
  for (let index = 0; index < records.length; index += 2) {
    const started = toLine(records[index] as Key, records[index + 1] as Content);
    let line = started instanceof Promise ? await started : started;
    if (losses && !(await isReadable(line))) {
      losses.add(line.key, line.body);
      line = await toLine(line.key, undefined);
    }
    const lineSize = line.json.length + line.body.length;
    // A large record gets a page of its own, so that a page can exceed a limit only because of that one
    // record.
    if (lines.length === PAGE_RECORDS || (lines.length > 0 && size + lineSize > BLOCK_BYTES)) {
      yield* writePage(lines);
      [lines, size] = [[], 0];
    }
    lines.push(line);
    size += lineSize;
  }
  if (lines.length > 0) yield* writePage(lines);
}

/**
 * Returns a promise only for a value with attachments, since awaiting each of a million records is slow.
 */
function toLine(key: Key, content: Content): Line | Promise<Line> {
  const keyJson = JSON.stringify(key);
  const body = (Array.isArray(content) ? content[0] : content) ?? new Uint8Array();
  const line = (fields: unknown[], attachments: Packed[] = []): Line => {
    const json = `[${[keyJson, ...fields].join()}]`;
    return { key, keyLength: keyJson.length, body, json, attachments };
  };
  if (!Array.isArray(content)) return line(content ? [body.length] : []);
  const refuse = (cause: unknown): never => {
    const reason = cause instanceof Error ? cause.message : String(cause);
    const message = `${describe(key, body)} cannot be backed up: ${reason}.`;
    throw new CounterfoilError(cause instanceof RangeError ? "LIMIT_EXCEEDED" : "INVALID_ARGUMENT", message, {
      cause,
    });
  };
  try {
    const { json, attachments } = encodeValue(content[1]);
    if (attachments.length === 0) return line([body.length, json]);
    const withLabels = (packed: Packed[]) =>
      line([body.length, json, JSON.stringify(packed.map(({ label }) => label))], packed);
    return Promise.all(attachments.map(pack)).then(withLabels, refuse);
  } catch (cause) {
    return refuse(cause);
  }
}

async function isReadable({ attachments }: Line): Promise<boolean> {
  try {
    for (const attachment of attachments) for await (const _ of bytesOf(attachment));
    return true;
  } catch {
    return false;
  }
}

async function* writePage(lines: Line[]): AsyncGenerator<Uint8Array> {
  const [length, text] = withLength(`[${lines.map(({ json }) => json).join()}]`);
  const { key, keyLength, body } = lines[0] as Line;
  if (text.length > PAGE_TEXT_BYTES || keyLength + body.length > PAGE_RECORD_BYTES) {
    throw new CounterfoilError("LIMIT_EXCEEDED", `${describe(key, body)} is too large for a backup file.`);
  }
  yield join([length, text, ...lines.map(({ body }) => body)]);
  for (const { key, body, attachments } of lines) {
    try {
      for (const attachment of attachments) yield* bytesOf(attachment);
    } catch (cause) {
      const message = `${describe(key, body)} holds a Blob that the browser can no longer read. Pass allowLost to leave it out.`;
      throw new CounterfoilError("CORRUPT", message, { cause });
    }
  }
}

function withLength(json: string): [Uint8Array, Uint8Array] {
  const text = new TextEncoder().encode(json);
  return [uintBytes(text.length), text];
}
