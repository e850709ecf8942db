// The app's stream as chunks of bytes, ended by its signal or by a stall.

import { CounterfoilError } from "../error.js";
import { invalid, tagOf } from "./arguments.js";
import { STALL_MS } from "./limits.js";
import { Turns } from "./turns.js";

export class Source {
  readonly #reader: ReadableStreamDefaultReader<unknown>;
  readonly #signal: AbortSignal | undefined;

  constructor(stream: ReadableStream<unknown>, signal: AbortSignal | undefined) {
    this.#reader = stream.getReader();
    this.#signal = signal;
    signal?.addEventListener("abort", this.close);
  }

  async *chunks(): AsyncGenerator<Uint8Array> {
    const turns = new Turns();
    for (;;) {
      const chunk = await this.#nextChunk(turns);
      if (!chunk) return;
      yield chunk;
    }
  }

  /** Closing also ends a read that is under way. */
  readonly close = (): void => {
    this.#signal?.removeEventListener("abort", this.close);
    this.#reader.cancel().catch(() => {});
  };

  async #nextChunk(turns: Turns): Promise<Uint8Array | undefined> {
    let hasStalled = false;
    const timer = setTimeout(() => {
      hasStalled = true;
      this.close();
    }, STALL_MS);
    try {
      for (;;) {
        await turns.yieldIfDue();
        this.#signal?.throwIfAborted();
        const { done, value } = await this.#reader.read().catch(this.#fail);
        this.#signal?.throwIfAborted();
        if (hasStalled) {
          throw new CounterfoilError(
            "TIMEOUT",
            `file sent nothing for ${STALL_MS} ms. Nothing was restored.`,
          );
        }
        if (done) return undefined;
        if (tagOf(value) !== "Uint8Array") {
          throw invalid(`file must give its bytes as Uint8Array, and a chunk is of type ${tagOf(value)}.`);
        }
        if ((value as Uint8Array).length > 0) return value as Uint8Array;
      }
    } finally {
      clearTimeout(timer);
    }
  }

  readonly #fail = (cause: unknown): never => {
    this.#signal?.throwIfAborted();
    const message = `file could not be read (${String(cause)}). Nothing was restored.`;
    throw new CounterfoilError("STORAGE", message, { cause });
  };
}
