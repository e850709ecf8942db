// Reads what file-writer.ts writes. A file is untrusted, even where its checksums match.

import { CounterfoilError } from "../error.js";
import { damaged } from "./arguments.js";
import { type Label, unpack } from "./attachments.js";
import { ByteReader, fromBlocks } from "./blocks.js";
import { type Head, type Tail, VERSION } from "./file-writer.js";
import { BLOCK_BYTES, PAGE_RECORD_BYTES, PAGE_RECORDS, PAGE_TEXT_BYTES } from "./limits.js";
import type { Key, Records } from "./records.js";
import { ValueDecoder } from "./values.js";

type Line = [key: Key, bodyLength?: number, value?: number | unknown[], labels?: Label[]];

const ID_LENGTH = 64;

export class BackupReader {
  readonly #content: ByteReader;

  constructor(chunks: AsyncIterator<Uint8Array>) {
    this.#content = new ByteReader(fromBlocks(new ByteReader(chunks)));
  }

  async head(): Promise<Head> {
    const { version, id, records } = Object((await this.#json(BLOCK_BYTES)).parsed);
    if (isCount(version) && version > VERSION) {
      const message = `The backup file has version ${version}, which this version of Counterfoil does not know.`;
      throw new CounterfoilError("NEWER_FORMAT", `${message} Update the app.`);
    }
    const hasId = typeof id === "string" && /^[\d-]+$/.test(id) && id.length <= ID_LENGTH;
    if (version !== VERSION || !hasId || !isCount(records)) throw malformed("head");
    return { version, id, records };
  }

  /** A page's records, or the tail once the whole file has been read. */
  async next(): Promise<Records | Tail> {
    const { parsed, length } = await this.#json(PAGE_TEXT_BYTES);
    if (Array.isArray(parsed)) return this.#page(parsed, length);
    const { madeAt, lost } = Object(parsed);
    if (!Number.isSafeInteger(madeAt) || Number.isNaN(new Date(madeAt).getTime())) throw malformed("tail");
    const isTexts = Array.isArray(lost) && lost.every((item) => typeof item === "string");
    if (lost !== undefined && !isTexts) throw malformed("tail");
    if (!(await this.#content.isAtEnd())) throw damaged("goes on past its end");
    return { madeAt, lost };
  }

  async #json(mostBytes: number): Promise<{ parsed: unknown; length: number }> {
    const length = await this.#content.uint();
    if (length > mostBytes) throw malformed("page");
    const bytes = await this.#content.exactly(length);
    try {
      return { parsed: JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)), length };
    } catch (cause) {
      throw malformed("page", cause);
    }
  }

  async #page(lines: unknown[], textLength: number): Promise<Records> {
    if (lines.length === 0 || lines.length > PAGE_RECORDS || !lines.every(isLine)) throw malformed("page");
    const bodyBytes = lines.reduce((sum, [, bodyLength = 0]) => sum + bodyLength, 0);
    // A page's keys cannot be longer than its text, so they need measuring only if that text is long.
    const keyBytes = textLength > BLOCK_BYTES ? JSON.stringify(lines.map(([key]) => key)).length - 2 : 0;
    if (bodyBytes + keyBytes > PAGE_RECORD_BYTES) throw malformed("page");
    const bodies = await this.#content.exactly(bodyBytes);
    const decoder = new ValueDecoder(textLength);
    const records: Records = [];
    let offset = 0;
    for (const [key, bodyLength, flattened, labels = []] of lines) {
      const body = bodies.subarray(offset, offset + (bodyLength ?? 0));
      offset += body.length;
      if (flattened === undefined) {
        records.push(key, bodyLength === undefined ? undefined : body);
        continue;
      }
      const attachments = [];
      for (const label of labels) attachments.push(await unpack(label, this.#content));
      try {
        records.push(key, [body, decoder.decode(flattened, attachments)]);
      } catch (cause) {
        throw damaged(`holds a value that cannot be rebuilt here (${String(cause).slice(0, 200)})`, cause);
      }
    }
    return records;
  }
}

function malformed(part: string, cause?: unknown): CounterfoilError {
  return damaged(`is damaged: its ${part} is malformed`, cause);
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

function isLine(line: unknown): line is Line {
  if (!Array.isArray(line)) return false;
  const [key, bodyLength = 0, , labels = []] = line;
  return (
    Array.isArray(key) &&
    key.every((part) => typeof part === "string" || Number.isSafeInteger(part)) &&
    isCount(bodyLength) &&
    Array.isArray(labels) &&
    labels.every((label) => Array.isArray(label) && isCount(label[1]))
  );
}
