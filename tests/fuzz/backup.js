// The target for Jazzer.js: whatever a backup file holds, its reader refuses it or gives records that
// can be written again. `npm run fuzz` bundles this with the reader, and sets FUZZ_SEEDS.
//
// An input's first byte picks one of `framings`, which makes a file of the rest.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toBlocks } from "../../pkg/src/backup/blocks.ts";
import { BackupReader } from "../../pkg/src/backup/file-reader.ts";
import { writePages } from "../../pkg/src/backup/file-writer.ts";
import { CounterfoilError } from "../../pkg/src/error.ts";
import { contentsOf, part, split, uint } from "../browser/backup/file-page.js";

const head = part({ version: 1, id: "1", records: 1 });
const tail = part({ madeAt: 0 });

/** A page, from its JSON, a zero, and the bytes behind the JSON. */
function pageOf(bytes) {
  const end = bytes.includes(0) ? bytes.indexOf(0) : bytes.length;
  return [uint(end), bytes.subarray(0, end), bytes.subarray(end + 1)];
}

/** Each gives a file's chunks. No mutation gets past a checksum or a length, so the later ones add them. */
const framings = {
  file: (bytes) => [bytes.subarray(0, 7), bytes.subarray(7)].filter(({ length }) => length > 0),
  content: (bytes) => toBlocks([bytes]),
  page: (bytes) => toBlocks([head, ...pageOf(bytes), tail]),
};
const framingNames = Object.keys(framings);

async function* chunksOf(iterable) {
  yield* iterable;
}

async function readRecords(chunks) {
  const reader = new BackupReader(chunksOf(chunks));
  await reader.head();
  const records = [];
  for (let page = await reader.next(); Array.isArray(page); page = await reader.next()) records.push(...page);
  return records;
}

/** Gives nothing for a refusal with one of these codes. */
const unlessRefused = (codes, promise) =>
  promise.catch((error) => {
    if (!(error instanceof CounterfoilError && codes.includes(error.code))) throw error;
  });

async function write(records) {
  const content = [head];
  for await (const bytes of writePages(records)) content.push(bytes);
  return [...content, tail];
}

/** Keys, and the bytes that the wasm gets. */
const withoutValues = (records) =>
  records.map((item, index) =>
    index % 2 === 0 ? JSON.stringify(item) : Array.isArray(item) ? item[0] : item,
  );

const prototypes = [Object, Array, Error, Function].map(({ prototype }) => prototype);
const countSharedFields = () => prototypes.map((prototype) => Reflect.ownKeys(prototype).length);

export async function fuzz(input) {
  if (input.length === 0) return;
  const sharedFields = countSharedFields();
  const chunks = framings[framingNames[input[0] % framingNames.length]](input.subarray(1));
  const records = await unlessRefused(["CORRUPT", "NEWER_FORMAT"], readRecords(chunks));
  assert.deepEqual(countSharedFields(), sharedFields, "a prototype was changed");
  // The writer may refuse a value, as IndexedDB would. What it does write must be readable.
  const content = records && (await unlessRefused(["INVALID_ARGUMENT", "LIMIT_EXCEEDED"], write(records)));
  if (content) assert.deepEqual(withoutValues(await readRecords(toBlocks(content))), withoutValues(records));
}

/** Each record of the fixture as a page of its own, since Node lacks some of the classes that it holds. */
function* pagesOf(contents) {
  const content = Buffer.concat(contents.slice(1, -1));
  let offset = 0;
  const take = (length) => {
    offset += length;
    return content.subarray(offset - length, offset);
  };
  while (offset < content.length) {
    const [json] = split(new Uint8Array(content.subarray(offset)));
    take(4 + Buffer.byteLength(json));
    const lines = JSON.parse(json);
    const bodies = lines.map(([, bodyLength = 0]) => take(bodyLength));
    for (const [index, line] of lines.entries()) {
      const attachments = (line[3] ?? []).map(([, length]) => take(length));
      yield [JSON.stringify([line]), Buffer.concat([bodies[index], ...attachments])];
    }
  }
}

function writeSeeds(directory) {
  const file = new Uint8Array(readFileSync("tests/fixtures/backup-1.counterfoil"));
  const seeds = [["file", file]];
  for (const [json, rest] of pagesOf(contentsOf(file))) {
    seeds.push(["content", head, part(json, rest), tail], ["page", Buffer.from(`${json}\0`), rest]);
  }
  for (const [index, [framing, ...pieces]] of seeds.entries()) {
    const choice = Uint8Array.of(framingNames.indexOf(framing));
    writeFileSync(join(directory, String(index)), Buffer.concat([choice, ...pieces]));
  }
}

writeSeeds(process.env.FUZZ_SEEDS);
