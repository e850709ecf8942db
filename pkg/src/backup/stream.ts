// `backUp`: asks the wasm for records until it says that they make a whole store, and writes them.

import type { Target } from "../../generated/full/counterfoil.js";
import type { Remote } from "../driver.js";
import type { Counterfoil } from "../types.js";
import { forApp, type Options, portOf, readOptions } from "./arguments.js";
import { toBlocks } from "./blocks.js";
import { countRecords } from "./count.js";
import { writeHead, writePages, writeTail } from "./file-writer.js";
import type { Records } from "./records.js";
import { Turns } from "./turns.js";

/** While others write, they get the store for this many times as long as each of our reads had it. */
const REST_PER_READ = 2;

/** What "backup.read" gives. */
interface Portion {
  records: Records;
  /** Absent after the last. */
  next?: Target;
  /** The store changes faster than it is being read. */
  isBehind: boolean;
  isContended: boolean;
}

export function streamBackup(db: Counterfoil, givenOptions: unknown): ReadableStream<Uint8Array> {
  const stopping = new AbortController();
  let blocks: AsyncGenerator<Uint8Array> | undefined;
  let stopListening = () => {};
  const stop = async () => {
    stopListening();
    stopping.abort();
    await blocks?.return(undefined);
  };
  return new ReadableStream<Uint8Array>(
    {
      start(controller) {
        try {
          const { remote } = portOf(db);
          const { onProgress, signal } = readOptions(givenOptions);
          signal?.throwIfAborted();
          const abort = () => {
            controller.error(signal?.reason);
            void stop();
          };
          signal?.addEventListener("abort", abort);
          stopListening = () => signal?.removeEventListener("abort", abort);
          blocks = toBlocks(content(db, remote, { onProgress, signal: stopping.signal }));
        } catch (error) {
          controller.error(forApp(error, db));
        }
      },
      async pull(controller) {
        try {
          const block = (await blocks?.next())?.value;
          if (stopping.signal.aborted) return;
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

async function* content(db: Counterfoil, remote: Remote, options: Options): AsyncGenerator<Uint8Array> {
  const turns = new Turns();
  const whole = await remote.call<Records | undefined>("backup.readWhole", []);
  let madeAt = Date.now();
  const total = whole ? whole.length / 2 : await countRecords(db, options.signal);
  let done = 0;
  options.onProgress?.(done, total);
  yield writeHead(total);
  for await (const { records, readAt } of whole
    ? [{ records: whole, readAt: madeAt }]
    : portions(remote, options)) {
    await turns.yieldIfDue();
    for await (const bytes of writePages(records)) {
      yield bytes;
      await turns.yieldIfDue();
    }
    madeAt = readAt;
    done += records.length / 2;
    if (done < total) options.onProgress?.(done, total);
  }
  options.onProgress?.(total, total);
  yield writeTail(madeAt);
}

async function* portions(
  remote: Remote,
  { signal }: Options,
): AsyncGenerator<{ records: Records; readAt: number }> {
  const turns = new Turns();
  const first = remote.adopt(await remote.call("backup.begin", []));
  const unwritten = [];
  try {
    for (let position: Remote | undefined = first; position; ) {
      signal?.throwIfAborted();
      const startMs = performance.now();
      const { records, next, isBehind, isContended }: Portion = await position.call("backup.read", []);
      unwritten.push({ records, readAt: Date.now() });
      position = next && remote.adopt(next);
      // Waiting for the stream's reader now could leave the backup behind for ever.
      if (!position || isBehind) continue;
      if (isContended) await turns.rest(REST_PER_READ * (performance.now() - startMs));
      yield* unwritten.splice(0);
    }
  } finally {
    // If this fails, closing the handle or the next `open` does the same.
    await first.call("backup.end", []).catch(() => {});
  }
  yield* unwritten;
}
