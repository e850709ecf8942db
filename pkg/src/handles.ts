// The handles that users get. Each keeps its wasm-bindgen object private, so that nothing shows
// but the documented API. They pass arguments on unread: Rust checks them.

import * as wasm from "../generated/counterfoil.js";
import { asyncDispose } from "./dispose.js";
import { CounterfoilError } from "./error.js";
import { duplicateRawQueue, SequenceHandle, SeriesHandle } from "./numbering.js";
import { QueueHandle } from "./queue.js";
import type { Counterfoil, ErrorCode, OpenOptions, Status } from "./types.js";

interface Api {
  open(name: string, options?: OpenOptions): Promise<Counterfoil>;
  destroy(name: string, options?: Pick<OpenOptions, "connection">): Promise<void>;
}

export function createApi(load: () => Promise<unknown>): Api {
  async function loaded(): Promise<void> {
    await load();
    wasm.setErrorMaker(makeError);
  }
  return {
    async open(name, options) {
      await loaded();
      return wasm.open((raw: wasm.RawStore) => new StoreHandle(raw), name, options);
    },
    async destroy(name, options) {
      await loaded();
      return wasm.destroy(name, options);
    },
  };
}

function makeError(code: ErrorCode, message: string, cause: unknown): CounterfoilError {
  return new CounterfoilError(code, message, cause === undefined ? undefined : { cause });
}

class StoreHandle {
  readonly #raw: wasm.RawStore;

  constructor(raw: wasm.RawStore) {
    this.#raw = raw;
  }

  get id(): string {
    return this.#raw.id;
  }

  sequence(name: unknown, options?: unknown): SequenceHandle {
    return new SequenceHandle(this.#raw.sequence(name, options));
  }

  series(name: unknown, options?: unknown): SeriesHandle {
    return new SeriesHandle(this.#raw.series(duplicateRawQueue, name, options));
  }

  queue(name: unknown, options?: unknown): QueueHandle {
    return new QueueHandle(this.#raw.queue(name, options));
  }

  transaction(body: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.transaction(body, options);
  }

  subscribe(listener: unknown): () => void {
    const subscription = this.#raw.subscribe(listener);
    return () => subscription.end();
  }

  status(): Promise<Status> {
    return this.#raw.status();
  }

  close(): Promise<void> {
    return this.#raw.close();
  }

  [asyncDispose](): Promise<void> {
    return this.close();
  }
}
