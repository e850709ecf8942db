// The arguments of `backUp` and `restore`, and the errors that they give.

import { type BackupPort, backupPort } from "../backup-port.js";
import { CounterfoilError } from "../error.js";
import { BLOCK_BYTES } from "./limits.js";

export interface Options {
  onProgress?: (done: number, total: number) => void;
  signal?: AbortSignal;
  allowLost?: boolean;
}

/** Such as "Blob", whichever realm the value is from. */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function portOf(db: unknown): BackupPort {
  const port = findPort(db);
  if (port) return port;
  throw invalid('db must be what `open` gives, from "counterfoil" or "counterfoil/slim" of this release.');
}

export function readOptions(given: unknown, ...moreNames: "allowLost"[]): Options {
  if (given === undefined || given === null) return {};
  if (tagOf(given) !== "Object") throw invalid("options must be an object.");
  const names = ["onProgress", "signal", ...moreNames];
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined) {
    throw invalid(`options has the unknown field ${JSON.stringify(unknown)}. It takes ${names.join(", ")}.`);
  }
  const { onProgress, signal, allowLost } = given as Options;
  if (onProgress != null && typeof onProgress !== "function") {
    throw invalid("options.onProgress must be a function.");
  }
  if (signal != null && tagOf(signal) !== "AbortSignal")
    throw invalid("options.signal must be an AbortSignal.");
  if (allowLost != null && typeof allowLost !== "boolean")
    throw invalid("options.allowLost must be true or false.");
  return { onProgress: onProgress?.bind(given), signal: signal ?? undefined, allowLost: allowLost === true };
}

export function readFile(file: unknown): ReadableStream<unknown> {
  const tag = tagOf(file);
  if (tag === "Blob" || tag === "File") return inSlices(file as Blob);
  if (typeof (file as ReadableStream | undefined)?.getReader !== "function") {
    throw invalid(`file must be a Blob, a File or a ReadableStream of bytes, and this is of type ${tag}.`);
  }
  if ((file as ReadableStream).locked) throw invalid("file is a stream that something else is reading.");
  return file as ReadableStream;
}

/**
 * Streams a Blob in slices. Firefox's `blob.stream()` stalls the page at first, for longer the larger
 * the Blob is.
 */
function inSlices(blob: Blob): ReadableStream<Uint8Array> {
  let start = 0;
  return new ReadableStream({
    async pull(controller) {
      if (start >= blob.size) return controller.close();
      const slice = blob.slice(start, start + BLOCK_BYTES);
      start += BLOCK_BYTES;
      controller.enqueue(new Uint8Array(await slice.arrayBuffer()));
    },
  });
}

export function invalid(message: string): CounterfoilError {
  return new CounterfoilError("INVALID_ARGUMENT", message);
}

export function damaged(problem: string, cause?: unknown): CounterfoilError {
  const message = `The backup file ${problem}. Nothing was restored.`;
  return new CounterfoilError("CORRUPT", message, cause === undefined ? undefined : { cause });
}

/**
 * Remakes this bundle's error with the `CounterfoilError` class of `db`'s entry, so that the app's
 * `instanceof` works.
 */
export function forApp(error: unknown, db: unknown): unknown {
  const port = findPort(db);
  if (!port || !(error instanceof CounterfoilError)) return error;
  return new port.CounterfoilError(error.code, error.message, "cause" in error ? error : undefined);
}

function findPort(db: unknown): BackupPort | undefined {
  return (db as { [backupPort]?: BackupPort } | null | undefined)?.[backupPort];
}
