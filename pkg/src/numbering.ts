import type { RawQueue, RawSequence, RawSeries } from "../generated/counterfoil.js";
import { refuseExtraOptions } from "./extra-arguments.js";
import { rawQueues } from "./queue.js";

/** For `enqueue`. Rust consumes the object that it is given, so it gets one of its own. */
export function duplicateRawQueue(handle: object): RawQueue | undefined {
  return rawQueues.get(handle)?.duplicate();
}

export class SequenceHandle {
  readonly #raw: RawSequence;

  constructor(raw: RawSequence) {
    this.#raw = raw;
  }

  next(key?: unknown, options?: unknown): Promise<number> {
    return this.#raw.next(key, options);
  }

  reserve(key: unknown, count: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.reserve(key, count, options);
  }

  last(key?: unknown, options?: unknown): Promise<number | null> {
    return this.#raw.last(key, options);
  }

  advance(key: unknown, last: unknown, options?: unknown): Promise<void> {
    return this.#raw.advance(key, last, options);
  }

  counters(): Promise<unknown> {
    return this.#raw.counters();
  }
}

export class SeriesHandle {
  readonly #raw: RawSeries;

  constructor(raw: RawSeries) {
    this.#raw = raw;
  }

  issue(key?: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.issue(key, options);
  }

  peek(key?: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.peek(key, options);
  }

  find(which: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.find(which, options);
  }

  list(options?: unknown): Promise<unknown> {
    return this.#raw.list(options);
  }

  void(which: unknown, options: unknown): Promise<unknown> {
    return this.#raw.voidDocument(which, options);
  }

  advance(key: unknown, last: unknown, options?: unknown): Promise<void> {
    return this.#raw.advance(key, last, options);
  }

  import(rows: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.importDocuments(rows, options);
  }

  prune(options: unknown): Promise<unknown> {
    return this.#raw.prune(options);
  }

  counters(): Promise<unknown> {
    return this.#raw.counters();
  }

  audit(options?: unknown): Promise<unknown> {
    return this.#raw.audit(options);
  }

  grant(key: unknown, range: unknown, options?: unknown): Promise<void> {
    return this.#raw.grant(key, range, options);
  }

  remaining(key?: unknown, options?: unknown): Promise<number> {
    return this.#raw.remaining(key, options, false);
  }

  refill(key?: unknown, options?: unknown): Promise<number> {
    return this.#raw.remaining(key, options, true);
  }
}

refuseExtraOptions(SequenceHandle.prototype);
refuseExtraOptions(SeriesHandle.prototype);
