// `restore`: feeds a file's pages to the wasm within one transaction, which makes it all or nothing.

import type { Target } from "../../generated/full/counterfoil.js";
import type { Remote } from "../remote.js";
import type { Counterfoil } from "../types.js";
import { forApp, type Options, portOf, readFile, readOptions } from "./arguments.js";
import { BackupReader } from "./file-reader.js";
import type { Head, Tail } from "./file-writer.js";
import { Source } from "./source.js";

interface Answer {
  sourceId: string;
  madeAt: Date;
  wasHalted: boolean;
  documents: number;
  jobs: number;
  lost?: string[];
}

/** What each of the wasm's "restore" methods gives. */
type Reply = Target | Answer;

const isAnswer = (reply: Reply): reply is Answer => "sourceId" in reply;

export async function restoreFile(db: Counterfoil, file: unknown, givenOptions: unknown): Promise<Answer> {
  let source: Source | undefined;
  try {
    const { remote } = portOf(db);
    const options = readOptions(givenOptions);
    source = new Source(readFile(file), options.signal);
    const reader = new BackupReader(source.chunks());
    const head = await reader.head();
    const body = (tx: IDBTransaction) => fill(remote, tx, reader, head, options);
    const { answer, tail } = await db.transaction(body, { timeoutMs: Infinity });
    // If the file was restored before, read the rest of it anyway, since only an intact file counts as
    // the same file. That happens outside the transaction, because the store may already be in use.
    let part = tail ?? (await reader.next());
    while (Array.isArray(part)) part = await reader.next();
    return part.lost ? { ...answer, lost: part.lost } : answer;
  } catch (error) {
    throw forApp(error, db);
  } finally {
    source?.close();
  }
}

/** Gives no `tail` if the store was filled from this file before, since it then reads no further. */
async function fill(
  remote: Remote,
  tx: IDBTransaction,
  reader: BackupReader,
  { id, records: total }: Head,
  { onProgress, signal }: Options,
): Promise<{ answer: Answer; tail?: Tail }> {
  let reply = await remote.call<Reply>("restore.begin", [id, { tx }]);
  if (isAnswer(reply)) return { answer: reply };
  let done = 0;
  onProgress?.(done, total);
  let part = await reader.next();
  while (Array.isArray(part)) {
    signal?.throwIfAborted();
    done += part.length / 2;
    // The next page is read while the browser stores this one.
    const storing: Promise<Reply> = remote.adopt(reply as Target).call("restore.put", [part, { tx }]);
    [reply, part] = await Promise.all([storing, reader.next()]);
    if (done < total) onProgress?.(done, total);
  }
  while (!isAnswer(reply)) {
    signal?.throwIfAborted();
    reply = await remote.adopt(reply).call<Reply>("restore.finish", [new Date(part.madeAt), { tx }]);
  }
  onProgress?.(total, total);
  signal?.throwIfAborted();
  return { answer: reply, tail: part };
}
