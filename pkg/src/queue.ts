import type { Target } from "../generated/full/counterfoil.js";
import { asyncDispose } from "./dispose.js";
import { inspectorPort, type Workflow } from "./inspector-port.js";
import type { Remote } from "./remote.js";
import { type SenderPort, senderPort } from "./sender-port.js";
import type { Added, Claim, Job, Queue, QueueWorker } from "./types.js";

const remotes: WeakMap<object, Remote> = new WeakMap();

/** Finds the queue behind a handle, which `enqueue` and `after` take in place of a name. */
export function targetOfQueue(handle: object, receiver: Remote): Target | undefined {
  return remotes.get(handle)?.duplicateTargetFor(receiver);
}

export class QueueHandle<P, R> implements Queue<P, R> {
  readonly #remote: Remote;
  readonly #wrap = (job: Job<P, R>, token: number, signal: AbortSignal): Claim<P, R> =>
    Object.assign(new ClaimHandle<P, R>(this.#remote.forClaims, job.id, token, signal), job);
  readonly #targetOf = (queue: object): Target | undefined => targetOfQueue(queue, this.#remote);

  constructor(remote: Remote) {
    this.#remote = remote;
    remotes.set(this, remote);
  }

  get [Symbol.toStringTag](): string {
    return "Queue";
  }

  add(...given: Parameters<Queue<P, R>["add"]>): Promise<Added> {
    return this.#remote.call<number>("queue.add", [this.#targetOf, ...given]).then(toAdded);
  }

  addMany(...given: Parameters<Queue<P, R>["addMany"]>): Promise<Added[]> {
    return this.#remote
      .call<number[]>("queue.addMany", [this.#targetOf, ...given])
      .then((ids) => ids.map(toAdded));
  }

  claim(...given: Parameters<Queue<P, R>["claim"]>): Promise<Claim<P, R> | null> {
    return this.#remote.call<Claim<P, R>[]>("queue.claimMany", [this.#wrap, 1, ...given]).then(firstOrNull);
  }

  claimMany(...given: Parameters<Queue<P, R>["claimMany"]>): Promise<Claim<P, R>[]> {
    return this.#remote.call("queue.claimMany", [this.#wrap, ...given]);
  }

  claimById(...given: Parameters<Queue<P, R>["claimById"]>): Promise<Claim<P, R> | null> {
    return this.#remote.call<Claim<P, R>[]>("queue.claimById", [this.#wrap, ...given]).then(firstOrNull);
  }

  work(...given: Parameters<Queue<P, R>["work"]>): QueueWorker {
    return new WorkerHandle(this.#remote.create("queue.work", [this.#wrap, ...given]));
  }

  drain(...given: Parameters<Queue<P, R>["drain"]>): ReturnType<Queue<P, R>["drain"]> {
    return this.#remote.call("queue.drain", [this.#wrap, ...given]);
  }

  workBatches(...given: Parameters<Queue<P, R>["workBatches"]>): QueueWorker {
    return new WorkerHandle(this.#remote.create("queue.workBatches", [this.#wrap, ...given]));
  }

  drainBatches(...given: Parameters<Queue<P, R>["drainBatches"]>): ReturnType<Queue<P, R>["drainBatches"]> {
    return this.#remote.call("queue.drainBatches", [this.#wrap, ...given]);
  }

  get(...given: Parameters<Queue<P, R>["get"]>): ReturnType<Queue<P, R>["get"]> {
    return this.#remote.call("queue.get", given);
  }

  list(...given: Parameters<Queue<P, R>["list"]>): ReturnType<Queue<P, R>["list"]> {
    return this.#remote.call("queue.list", given);
  }

  counts(...given: Parameters<Queue<P, R>["counts"]>): ReturnType<Queue<P, R>["counts"]> {
    return this.#remote.call("queue.counts", given);
  }

  health(...given: Parameters<Queue<P, R>["health"]>): ReturnType<Queue<P, R>["health"]> {
    return this.#remote.call("queue.health", given);
  }

  settled(...given: Parameters<Queue<P, R>["settled"]>): ReturnType<Queue<P, R>["settled"]> {
    return this.#remote.call("queue.settled", given);
  }

  update(...given: Parameters<Queue<P, R>["update"]>): ReturnType<Queue<P, R>["update"]> {
    return this.#remote.call("queue.update", given);
  }

  retry(...given: Parameters<Queue<P, R>["retry"]>): ReturnType<Queue<P, R>["retry"]> {
    return this.#remote.call("queue.retry", given);
  }

  retryAll(...given: Parameters<Queue<P, R>["retryAll"]>): ReturnType<Queue<P, R>["retryAll"]> {
    return this.#remote.call("queue.retryAll", given);
  }

  cancel(...given: Parameters<Queue<P, R>["cancel"]>): ReturnType<Queue<P, R>["cancel"]> {
    return this.#remote.call("queue.cancel", given);
  }

  pause(...given: Parameters<Queue<P, R>["pause"]>): ReturnType<Queue<P, R>["pause"]> {
    return this.#remote.call("queue.pause", given);
  }

  resume(...given: Parameters<Queue<P, R>["resume"]>): ReturnType<Queue<P, R>["resume"]> {
    return this.#remote.call("queue.resume", given);
  }

  isPaused(...given: Parameters<Queue<P, R>["isPaused"]>): ReturnType<Queue<P, R>["isPaused"]> {
    return this.#remote.call("queue.isPaused", given);
  }

  schedule(...given: Parameters<Queue<P, R>["schedule"]>): ReturnType<Queue<P, R>["schedule"]> {
    return this.#remote.call("queue.schedule", given);
  }

  unschedule(...given: Parameters<Queue<P, R>["unschedule"]>): ReturnType<Queue<P, R>["unschedule"]> {
    return this.#remote.call("queue.unschedule", given);
  }

  schedules(...given: Parameters<Queue<P, R>["schedules"]>): ReturnType<Queue<P, R>["schedules"]> {
    return this.#remote.call("queue.schedules", given);
  }

  [inspectorPort](id: number): Promise<Workflow> {
    return this.#remote.call("queue.workflow", [id]);
  }
}

/** A claim's only own properties are its job's, so that it can be spread, cloned or logged like a job. */
class ClaimHandle<P, R> implements Omit<Claim<P, R>, keyof Job<P, R>> {
  readonly #queue: Remote;
  readonly #ticket: [id: number, token: number];
  readonly #signal: AbortSignal;

  constructor(queue: Remote, id: number, token: number, signal: AbortSignal) {
    this.#queue = queue;
    this.#ticket = [id, token];
    this.#signal = signal;
  }

  get [Symbol.toStringTag](): string {
    return "Claim";
  }

  get signal(): AbortSignal {
    return this.#signal;
  }

  complete(...given: Parameters<Claim<P, R>["complete"]>): Promise<void> {
    return this.#queue.call("claim.complete", [...this.#ticket, ...given]);
  }

  fail(...given: Parameters<Claim<P, R>["fail"]>): Promise<void> {
    return this.#queue.call("claim.fail", [...this.#ticket, ...given]);
  }

  release(...given: Parameters<Claim<P, R>["release"]>): Promise<void> {
    return this.#queue.call("claim.release", [...this.#ticket, ...given]);
  }

  checkpoint(...given: Parameters<Claim<P, R>["checkpoint"]>): Promise<void> {
    return this.#queue.call("claim.checkpoint", [...this.#ticket, ...given]);
  }

  async step<T>(...given: [name: string, work: (step: { uid: string }) => T | Promise<T>]): Promise<T> {
    const [name, work] = given;
    const step = await this.#queue.call<{ uid: string } | { result: T }>("claim.step", [
      ...this.#ticket,
      ...given,
    ]);
    if ("result" in step) return step.result;
    return this.#queue.call("claim.finishStep", [...this.#ticket, name, await work(step)]);
  }

  get [senderPort](): SenderPort {
    return {
      noteSending: (bodyMs) => this.#queue.callNow("claim.sending", [...this.#ticket, bodyMs]),
      pauseQueue: (...given) => this.#queue.call("claim.hinder", [...this.#ticket, ...given]),
    };
  }

  [asyncDispose](): Promise<void> {
    return this.#queue.call("claim.dispose", this.#ticket);
  }
}

// Bind these methods, because a handler may destructure its claim. Binding each when it is read adds no
// cost to making a claim.
for (const name of ["complete", "fail", "release", "checkpoint", "step"] as const) {
  const method: (...given: never[]) => unknown = ClaimHandle.prototype[name];
  Object.defineProperty(ClaimHandle.prototype, name, {
    get() {
      return method.bind(this);
    },
    set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    },
  });
}

class WorkerHandle implements QueueWorker {
  readonly #remote: Remote;
  readonly #unfollow: () => void;
  #stopped: Promise<void>;

  constructor(remote: Remote) {
    this.#remote = remote;
    this.#unfollow = remote.follow({
      resume: () => {
        this.#stopped = this.#run();
      },
    });
    this.#stopped = this.#run();
  }

  get [Symbol.toStringTag](): string {
    return "QueueWorker";
  }

  async stop(...given: []): Promise<void> {
    this.#remote.callNow("worker.stop", given);
    this.#unfollow();
    await this.#stopped;
  }

  [asyncDispose](): Promise<void> {
    return this.stop();
  }

  async #run(): Promise<void> {
    const willResume = this.#remote.watchTarget();
    await this.#remote.call("worker.run", []);
    if (!willResume()) this.#unfollow();
  }
}

function toAdded(signedId: number): Added {
  return { id: Math.abs(signedId), deduped: signedId < 0 };
}

function firstOrNull<T>(items: T[]): T | null {
  return items[0] ?? null;
}
