// `backUp`: asks the wasm for records until it says that they make a whole store, and writes them.

import type { Target } from "../../generated/full/counterfoil.js";
import { CounterfoilError } from "../error.js";
import type { Remote } from "../remote.js";
import type { Counterfoil } from "../types.js";
import { forApp, type Options, portOf, readOptions } from "./arguments.js";
import { toBlocks } from "./blocks.js";
import { countRecords } from "./count.js";
import { writeHead, writePages, writeTail } from "./file-writer.js";
import { UNREAD_MS } from "./limits.js";
import { Losses } from "./losses.js";
import type { Key, Records } from "./records.js";
import { Turns } from "./turns.js";

/**
 * While other tabs write, the backup rests after each read for this many times as long as the read took.
 */
const REST_PER_READ = 2;

/** What "backup.read" gives. */
interface Portion {
  records: Records;
  /** The keys of those records that were left out. */
  lost: Key[];
  /** The target for the next read. Absent after the last portion. */
  next?: Target;
  /** The store changes faster than it is being read. */
  isBehind: boolean;
  isContended: boolean;
}

interface Task extends Options {
  /** Set while the store keeps a journal for this backup. */
  hasJournal: boolean;
}

type Read = Pick<Portion, "records" | "lost"> & { readAt: number };

export function streamBackup(db: Counterfoil, givenOptions: unknown): ReadableStream<Uint8Array> {
  const stopping = new AbortController();
  let blocks: AsyncGenerator<Uint8Array> | undefined;
  let task: Task | undefined;
  let unreadTimer: ReturnType<typeof setTimeout> | undefined;
  let stopListening = () => {};
  const stop = async () => {
    clearTimeout(unreadTimer);
    stopListening();
    stopping.abort();
    await blocks?.return(undefined);
  };
  const giveUp = (controller: ReadableStreamDefaultController) => {
    const message = `The backup's stream was not read for ${UNREAD_MS} ms. Begin another.`;
    controller.error(forApp(new CounterfoilError("TIMEOUT", message), db));
    void stop();
  };
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        try {
          const { remote } = portOf(db);
          const { signal, ...options } = readOptions(givenOptions, "allowLost");
          signal?.throwIfAborted();
          const abort = () => {
            controller.error(signal?.reason);
            void stop();
          };
          signal?.addEventListener("abort", abort);
          stopListening = () => signal?.removeEventListener("abort", abort);
          task = { ...options, signal: stopping.signal, hasJournal: false };
          blocks = toBlocks(content(db, remote, task));
        } catch (error) {
          controller.error(forApp(error, db));
        }
      },
      async pull(controller) {
        clearTimeout(unreadTimer);
        try {
          const block = (await blocks?.next())?.value;
          if (stopping.signal.aborted) return;
          if (task?.hasJournal) unreadTimer = setTimeout(() => giveUp(controller), UNREAD_MS);
          if (block) return controller.enqueue(block);
          controller.close();
        } catch (error) {
          controller.error(forApp(error, db));
        }
        stopListening();
      },
      cancel: stop,
    },
    // Nothing is read from the store until the stream is.
    { highWaterMark: 0 },
  );
}

async function* content(db: Counterfoil, remote: Remote, options: Task): AsyncGenerator<Uint8Array> {
  const turns = new Turns();
  const losses = options.allowLost ? new Losses() : undefined;
  const whole = losses ? undefined : await remote.call<Records | undefined>("backup.readWhole", []);
  let madeAt = Date.now();
  const total = whole ? whole.length / 2 : await countRecords(db, options.signal);
  let done = 0;
  options.onProgress?.(done, total);
  yield writeHead(total);
  for await (const { records, lost, readAt } of whole
    ? [{ records: whole, lost: [], readAt: madeAt }]
    : portions(remote, options)) {
    await turns.yieldIfDue();
    losses?.forget(records);
    for (const key of lost) losses?.add(key);
    for await (const bytes of writePages(records, losses)) {
      yield bytes;
      await turns.yieldIfDue();
    }
    madeAt = readAt;
    done += records.length / 2;
    if (done < total) options.onProgress?.(done, total);
  }
  options.onProgress?.(total, total);
  yield writeTail({ madeAt, lost: losses?.list() });
}

async function* portions(remote: Remote, task: Task): AsyncGenerator<Read> {
  const turns = new Turns();
  const first = remote.adopt(await remote.call("backup.begin", [task.allowLost ?? false]));
  const unwritten: Read[] = [];
  task.hasJournal = true;
  try {
    for (let position: Remote | undefined = first; position; ) {
      task.signal?.throwIfAborted();
      const startMs = performance.now();
      const { records, lost, next, isBehind, isContended }: Portion = await position.call("backup.read", []);
      unwritten.push({ records, lost, readAt: Date.now() });
      position = next && remote.adopt(next);
      // If the backup is behind, keep reading. Waiting for the stream's reader could keep it from ever
      // catching up.
      if (!position || isBehind) continue;
      if (isContended) await turns.rest(REST_PER_READ * (performance.now() - startMs));
      yield* unwritten.splice(0);
    }
  } finally {
    task.hasJournal = false;
    // This fails only if the session has ended, and its recovery then ends the journal.
    await first.call("backup.end", []).catch(() => {});
  }
  yield* unwritten;
}
