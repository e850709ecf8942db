// The entry for backups. It has no wasm of its own: the handle that it is given runs the rules.

import type { Loose } from "../types/unexported.js";
import type { Counterfoil } from "../types.js";
import { restoreFile } from "./restore.js";
import { streamBackup } from "./stream.js";

/**
 * The whole store as one file, as it stood at one commit between this call and the stream's end. Other tabs
 * go on working, and never wait for the stream's reader. Pipe it to a file or another sink, and cancel a
 * stream that you do not read to its end. Every failure errors the stream.
 *
 * `db` comes from `counterfoil` or `counterfoil/slim`. `onProgress` counts records. A record that cannot be
 * read fails the backup with CORRUPT. `allowLost` leaves it out instead, and the file says so.
 */
export function backUp(
  db: Counterfoil,
  options?: Loose<{
    onProgress?(done: number, total: number): void;
    signal?: AbortSignal;
    allowLost?: boolean;
  }>,
): ReturnType<Blob["stream"]> {
  // The type of a Blob's stream is used because `new Blob` and `CompressionStream` accept it in every
  // version of TypeScript.
  return streamBackup(db, options) as ReturnType<Blob["stream"]>;
}

/**
 * Fills a store that has no counter, document, link or job (else CONFLICT). The store keeps its own `id`.
 * - A file cannot know what happened after it, so numbering is left halted, and every queue paused. A till
 *   code that was stored is the source's.
 * - Unused ranges and unanswered range requests are dropped. Jobs keep their ids and uids; running ones are
 *   ready again.
 * - It is all or nothing, even if its tab dies, and no other call sees or adds to a part of it.
 * - It may run in `onCreate`. Repeating a finished restore with the same file gives its answer again.
 * - A damaged or cut file is CORRUPT, and a newer one NEWER_FORMAT.
 */
export function restore(
  db: Counterfoil,
  file: Blob | ReadableStream<Uint8Array>,
  options?: Loose<{ onProgress?(done: number, total: number): void; signal?: AbortSignal }>,
): Promise<{
  sourceId: string;
  madeAt: Date;
  /**
   * Whether the source was halted when the backup was made, as for a planned move. This does not prove
   * that no other device is numbering: the source may have resumed, or the file may have been restored
   * before.
   */
  wasHalted: boolean;
  documents: number;
  /** The number of jobs, in any state. */
  jobs: number;
  /** The documents and jobs that the backup left out. Absent if there are none. */
  lost?: string[];
}> {
  return restoreFile(db, file, options);
}
