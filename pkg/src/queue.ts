import type { RawQueue, RawWorker } from "../generated/counterfoil.js";
import { asyncDispose } from "./dispose.js";
import { refuseExtraOptions } from "./extra-arguments.js";
import type { Added, Job } from "./types.js";

type AnyJob = Job<unknown>;

/** The wasm side of each handle, for `enqueue`, which may be given one in place of a name. */
export const rawQueues: WeakMap<object, RawQueue> = new WeakMap();

export class QueueHandle {
  readonly #raw: RawQueue;
  readonly #wrap = (job: AnyJob, token: number, signal: AbortSignal): ClaimHandle =>
    new ClaimHandle(this.#raw, job, token, signal);

  constructor(raw: RawQueue) {
    this.#raw = raw;
    rawQueues.set(this, raw);
  }

  add(payload: unknown, options?: unknown): Promise<Added> {
    return this.#raw.add(payload, options).then(toAdded);
  }

  addMany(jobs: unknown, options?: unknown): Promise<Added[]> {
    return this.#raw.addMany(jobs, options).then((ids: number[]) => ids.map(toAdded));
  }

  claim(options?: unknown): Promise<ClaimHandle | null> {
    return this.#raw.claimMany(this.#wrap, 1, options).then(firstOrNull);
  }

  claimMany(max: unknown, options?: unknown): Promise<ClaimHandle[]> {
    return this.#raw.claimMany(this.#wrap, max, options);
  }

  claimById(id: unknown, options?: unknown): Promise<ClaimHandle | null> {
    return this.#raw.claimById(this.#wrap, id, options).then(firstOrNull);
  }

  work(handler: unknown, options?: unknown): WorkerHandle {
    return new WorkerHandle(this.#raw.work(this.#wrap, handler, options));
  }

  drain(handler: unknown, options?: unknown): Promise<unknown> {
    return this.#raw.drain(this.#wrap, handler, options);
  }

  get(id: unknown, options?: unknown): Promise<AnyJob | null> {
    return this.#raw.get(id, options);
  }

  list(options?: unknown): Promise<unknown> {
    return this.#raw.list(options);
  }

  counts(): Promise<unknown> {
    return this.#raw.counts();
  }

  settled(id: unknown, options?: unknown): Promise<AnyJob | null> {
    return this.#raw.settled(id, options);
  }

  retry(id: unknown): Promise<boolean> {
    return this.#raw.retry(id);
  }

  retryAll(state?: unknown): Promise<number> {
    return this.#raw.retryAll(state);
  }

  cancel(id: unknown, options?: unknown): Promise<boolean> {
    return this.#raw.cancel(id, options);
  }

  pause(options?: unknown): Promise<void> {
    return this.#raw.pause(options);
  }

  resume(): Promise<void> {
    return this.#raw.resume();
  }

  isPaused(): Promise<boolean> {
    return this.#raw.isPaused();
  }
}

/** Its own properties are the job's alone, so it can be spread, cloned or logged like a job. */
class ClaimHandle {
  readonly #queue: RawQueue;
  readonly #id: number;
  readonly #token: number;
  readonly #signal: AbortSignal;

  constructor(queue: RawQueue, job: AnyJob, token: number, signal: AbortSignal) {
    Object.assign(this, job);
    this.#queue = queue;
    this.#id = job.id;
    this.#token = token;
    this.#signal = signal;
  }

  get signal(): AbortSignal {
    return this.#signal;
  }

  complete(result?: unknown, options?: unknown): Promise<void> {
    return this.#queue.complete(this.#id, this.#token, result, options);
  }

  fail(error: unknown, options?: unknown): Promise<void> {
    return this.#queue.fail(this.#id, this.#token, error, options);
  }

  release(options?: unknown): Promise<void> {
    return this.#queue.release(this.#id, this.#token, options);
  }

  [asyncDispose](): Promise<void> {
    return this.#queue.dispose(this.#id, this.#token);
  }
}

class WorkerHandle {
  readonly #raw: RawWorker;

  constructor(raw: RawWorker) {
    this.#raw = raw;
  }

  stop(): Promise<void> {
    return this.#raw.stop();
  }

  [asyncDispose](): Promise<void> {
    return this.stop();
  }
}

refuseExtraOptions(QueueHandle.prototype, ["work"]);
refuseExtraOptions(ClaimHandle.prototype);
refuseExtraOptions(WorkerHandle.prototype);

function toAdded(signedId: number): Added {
  return { id: Math.abs(signedId), deduped: signedId < 0 };
}

function firstOrNull(claims: ClaimHandle[]): ClaimHandle | null {
  return claims[0] ?? null;
}
