// The handles that users get. Each keeps its wasm-bindgen object private, so that nothing shows
// but the documented API. They pass their parameters on unread: Rust checks them.

import type { RawStore } from "../generated/counterfoil.js";
import { asyncDispose } from "./dispose.js";
import { CounterfoilError } from "./error.js";
import { refuseExtraOptions } from "./extra-arguments.js";
import type { Wasm } from "./loader.js";
import { duplicateRawQueue, SequenceHandle, SeriesHandle } from "./numbering.js";
import { QueueHandle } from "./queue.js";
import type { Counterfoil, ErrorCode, OpenOptions, Status } from "./types.js";

interface Api {
  open(name: string, options?: OpenOptions): Promise<Counterfoil>;
  destroy(name: string, options?: Pick<OpenOptions, "connection">): Promise<void>;
}

export function createApi(load: () => Promise<Wasm>): Api {
  async function loaded(): Promise<Wasm> {
    const wasm = await load();
    wasm.setErrorMaker(makeError);
    return wasm;
  }
  return refuseExtraOptions<Api>({
    async open(name, options) {
      const wasm = await loaded();
      return wasm.open((raw: RawStore) => new StoreHandle(raw), name, options);
    },
    async destroy(name, options) {
      const wasm = await loaded();
      return wasm.destroy(name, options);
    },
  });
}

function makeError(code: ErrorCode, message: string, cause: unknown): CounterfoilError {
  return new CounterfoilError(code, message, cause === undefined ? undefined : { cause });
}

class StoreHandle {
  readonly #raw: RawStore;

  constructor(raw: RawStore) {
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

refuseExtraOptions(StoreHandle.prototype, ["sequence", "series", "queue", "subscribe"]);
