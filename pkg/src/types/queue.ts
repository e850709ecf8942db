import type { InTransaction, Page, Paging } from "./common.js";
import type { Doc } from "./numbering.js";
import type { Loose } from "./unexported.js";

/** These are stored and shared by every tab. Leaving one out does not reset it. */
export interface QueueOptions {
  /** A job that has failed this often is dead, unless `sender` runs it. Default Infinity, so that a long outage loses nothing. */
  maxAttempts?: number;
  /** A job whose holder has crashed or fallen silent this often is dead. Default 10. */
  maxCrashes?: number;
  /**
   * The wait after a failure starts at `baseMs` (default 1_000) and doubles as far as `maxMs`
   * (300_000). A random fraction of it, at most `jitter` (0.2), is taken off.
   */
  backoff?: { baseMs?: number | undefined; maxMs?: number | undefined; jitter?: number | undefined };
  /** How many of the latest done or cancelled jobs stay readable. Default 100. Others are never dropped. */
  keepDone?: number;
  /**
   * At most `max` starts in any `perMs`, over all tabs and across reloads. Null lifts it. A worker's batch
   * is one start, and each other claim is one. Held back by this or `maxRunning`, claims answer as if
   * nothing were ready, and `drain` waits.
   */
  rate?: { max: number; perMs: number } | null;
  /** At most this many jobs running, over all tabs. A batch counts as one. Null lifts it. */
  maxRunning?: number | null;
}

export interface AddOptions {
  /** Jobs are claimed by highest priority, and then in the order added. Default 0. */
  priority?: number;
  /** Holds the job back for this long. */
  delayMs?: number;
  /** Holds the job back until this moment. */
  runAt?: Date;
  /** Jobs of one group run singly, in the order added. Those behind a failing or dead job stay "blocked". */
  group?: string;
  /** Adds nothing if a job with the same key is still waiting for its first claim, and is last in `group`. */
  dedupe?: string;
  /**
   * When `dedupe` finds such a job, overwrite its payload and renew its uid. "all" gives it this call's time
   * and priority too. With no `group`, the jobs of one key get a group of their own, so the newest runs last.
   */
  replace?: boolean | "all";
  /**
   * The job is "blocked" until these are done; a plain id is one of this queue. It waits while one is
   * dead, and becomes dead itself if one is cancelled. NOT_FOUND if one does not exist or is no longer
   * kept. Not with `dedupe`. A document that `issue` gave stands for its job, in whichever queue.
   */
  // biome-ignore lint/suspicious/noExplicitAny: a parent may be of any queue.
  after?: readonly (number | { queue: Queue<any, any> | string; id: number } | Doc)[];
}

export type JobState = "ready" | "delayed" | "blocked" | "running" | "done" | "dead" | "cancelled";

/** A job as it stood when it was read. */
export interface Job<P = unknown, R = unknown> {
  /** Counts from 1 in each queue. */
  id: number;
  /** The same on every attempt and never shared with another job on any device: an idempotency key. */
  uid: string;
  state: JobState;
  payload: P;
  priority: number;
  group: string | null;
  /** Attempts that failed. */
  failures: number;
  /** Claims that were lost because their holder crashed or fell silent. */
  crashes: number;
  createdAt: Date;
  /** When a delayed job falls due. */
  runAt: Date | null;
  lastError: { name: string; message: string; details?: unknown } | null;
  /** What a done job was completed with. */
  result?: R;
  /** The latest checkpoint. It outlives failures, crashes and `retry`. */
  progress?: unknown;
  /** The results of its `after` jobs, in that order, once all are done. They outlive `keepDone`. */
  inputs?: unknown[];
  /** Set when the payload, the result, the progress or an input cannot be read, and so is undefined. */
  unreadable?: { name: string; message: string };
}

/** A job that this session holds. Once the hold is gone, each method rejects with CLAIM_LOST and does nothing. */
export interface Claim<P = unknown, R = unknown> extends Job<P, R>, AsyncDisposable {
  /** Tells the work to stop: the claim was lost, the job was cancelled or timed out, or the store is closing. */
  readonly signal: AbortSignal;
  /** Makes the job done. */
  complete(result?: R, options?: Loose<InTransaction>): Promise<void>;
  /**
   * Counts a failure, and retries after the backoff or `delayMs`. With `retry: false` the job is dead.
   * `details` is any value that IndexedDB can hold, and shows in `lastError`.
   */
  fail(
    error: unknown,
    options?: Loose<InTransaction & { details?: unknown; retry?: boolean; delayMs?: number }>,
  ): Promise<void>;
  /** Puts the job back where it was, counting no failure. `await using` does so for an unsettled claim. */
  release(options?: Loose<InTransaction & { delayMs?: number }>): Promise<void>;
  /** Stores how far the work has got, as `progress`, and starts the handler's `timeoutMs` again. */
  checkpoint(progress: unknown, options?: Loose<InTransaction>): Promise<void>;
  /**
   * Runs `work` unless an earlier attempt finished it, and gives its stored result. `uid` is an
   * idempotency key for this step of this job. A throw stores nothing, and a result that cannot be stored
   * makes the job dead. The same name twice in one attempt is INVALID_ARGUMENT.
   */
  step<T>(name: string, work: (step: { uid: string }) => T | Promise<T>): Promise<T>;
}

export interface Wait {
  /** How long to wait for a job, up to Infinity. Default 0. */
  waitMs?: number;
  /** Ends the wait: the call rejects with the signal's reason and holds no job. */
  signal?: AbortSignal;
}

/** Runs a job. If it has not settled the claim, its return value completes the job and a throw fails it. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler need not return a result.
export type Handler<P = unknown, R = unknown> = (job: Claim<P, R>) => R | void | Promise<R | void>;

/**
 * Runs a batch. Returning completes its unsettled jobs, and a returned array gives their
 * results by index. A job fails if the array is too short for it, or has a rejection of `Promise.allSettled`.
 */
export type BatchHandler<P = unknown, R = unknown> = (
  jobs: Claim<P, R>[],
  batch: { signal: AbortSignal },
  // biome-ignore lint/suspicious/noConfusingVoidType: a handler need not return results.
) => BatchResults<R> | void | Promise<BatchResults<R> | void>;

type BatchResults<R> = R[] | PromiseSettledResult<R>[];

/** A document's `jobId` may be passed as it is. Null, which it is without `enqueue`, is INVALID_ARGUMENT. */
type JobId = number | null;

export interface Added {
  id: number;
  /** True if `dedupe` matched, and `id` is that of the job already waiting. */
  deduped: boolean;
}

/** Jobs that are each held by at most one session at a time. */
export interface Queue<P = unknown, R = unknown> {
  /** Adds a job. The payload is any value that IndexedDB can hold. */
  add(payload: P, options?: Loose<AddOptions & InTransaction>): Promise<Added>;
  /** Adds every job in one commit, or none of them. */
  addMany(
    jobs: Iterable<{ payload: P } & Loose<AddOptions>>,
    options?: Loose<InTransaction>,
  ): Promise<Added[]>;
  /** Takes the next job that nobody holds, like SQL's FOR UPDATE SKIP LOCKED. Null if none comes within `waitMs`. */
  claim(options?: Loose<Wait>): Promise<Claim<P, R> | null>;
  /** Like `claim`, for up to `max` jobs. */
  claimMany(max: number, options?: Loose<Wait>): Promise<Claim<P, R>[]>;
  /**
   * Takes one given job, like FOR UPDATE NOWAIT. Rejects with LOCKED if it is still held after
   * `waitMs`. Null if it does not exist or is not ready.
   */
  claimById(id: JobId, options?: Loose<Wait>): Promise<Claim<P, R> | null>;
  /** Runs `handler` on jobs as they become ready, until stopped. */
  work(handler: Handler<P, R>, options?: Loose<WorkOptions>): QueueWorker;
  /**
   * Runs `handler` until no job is ready, which suits a service worker's sync event. `remaining` is
   * the number of jobs left ready, delayed, blocked or running.
   */
  drain(
    handler: Handler<P, R>,
    options?: Loose<WorkOptions>,
  ): Promise<{ done: number; failed: number; remaining: number; nextRunAt: Date | null }>;
  /**
   * Like `work`, with up to `size` jobs a call. A batch may hold consecutive jobs of one group, in order.
   * - A throw, timeout or crash counts against each group's first unsettled job and each job with no
   *   group. They share one backoff, so they come back together. A job that has crashed runs alone.
   * - When a job fails or is released, those behind it in its group go back to waiting and count nothing.
   *   To complete one behind an unsettled job of its group is INVALID_ARGUMENT.
   * - Losing any claim aborts `batch.signal`.
   */
  workBatches(handler: BatchHandler<P, R>, options: Loose<BatchOptions>): QueueWorker;
  /** Like `drain`, in batches. */
  drainBatches(handler: BatchHandler<P, R>, options: Loose<BatchOptions>): ReturnType<Queue<P, R>["drain"]>;
  /** The job, or null if it does not exist or is no longer kept. */
  get(id: JobId, options?: Loose<InTransaction>): Promise<Job<P, R> | null>;
  /** Browses without claiming. The order is by id, except that ready jobs are in the order of claiming. */
  list(
    options?: Loose<Paging & { state?: JobState | "unfinished"; group?: string }>,
  ): Promise<Page<Job<P, R>>>;
  /** Jobs in each state. `unfinished` totals every state except done and cancelled. */
  counts(): Promise<Record<JobState | "unfinished", number>>;
  /** Whether work is getting through, and if not, why. Its cost does not grow with the queue. */
  health(): Promise<{
    unfinished: number;
    dead: number;
    /** When the oldest unfinished job was added, and what it last failed with. */
    oldestAt: Date | null;
    lastError: Job["lastError"];
    /** `until` is when a job will next be tried, or null for a pause that only `resume` ends. */
    paused: { cause: "asked" | "signedOut" | "rateLimited"; until: Date | null } | null;
  }>;
  /** Resolves once any tab makes the job done, dead or cancelled; with null if it has been dropped. */
  settled(id: JobId, options?: Loose<{ signal?: AbortSignal }>): Promise<Job<P, R> | null>;
  /**
   * Changes an unfinished job, which keeps its id and its place in its group. A dead one stays dead until
   * `retry`. A new payload drops its progress and steps and gives it a new uid; on a job that `enqueue`
   * made it is CONFLICT. LOCKED if the job is running; false if it is finished or absent.
   */
  update(
    id: JobId,
    changes: { payload?: P | undefined } & Loose<{ priority?: number; delayMs?: number; runAt?: Date }>,
    options?: Loose<InTransaction>,
  ): Promise<boolean>;
  /**
   * Revives a dead or cancelled job, or hurries a delayed one. It keeps its place, and its attempts start
   * over. False if it is due already, while a job in its `after` is cancelled, or if an input was erased.
   */
  retry(id: JobId, options?: Loose<InTransaction>): Promise<boolean>;
  // Last, so that `ids.map(queue.retry, queue)` still compiles.
  retry(id: JobId): Promise<boolean>;
  /** Retries all dead jobs, or all delayed ones, and counts them. */
  retryAll(state?: "dead" | "delayed"): Promise<number>;
  /** Cancels an unfinished job, even a running or dead one, so that its group moves on. */
  cancel(id: JobId, options?: Loose<InTransaction>): Promise<boolean>;
  /** Suspends claiming in all tabs, across reloads, until `resume` or for `forMs`. */
  pause(options?: Loose<{ forMs?: number }>): Promise<void>;
  /** Ends any pause, whatever its cause. */
  resume(): Promise<void>;
  /** Whether the queue is paused, for any of the causes that `health` tells apart. */
  isPaused(): Promise<boolean>;
  /**
   * Adds a job now and then every `everyMs`. Call it in every tab: a repeat changes only what later jobs
   * carry. No job is added while the last is unfinished, but a turn cancels one that is dead. Missed turns
   * make one job.
   */
  schedule(
    name: string,
    options: { everyMs: number; payload: P } & Loose<{ priority?: number }>,
  ): Promise<void>;
  /** Ends a schedule, and tells whether there was one. Its last job stays. */
  unschedule(name: string): Promise<boolean>;
  schedules(): Promise<{ name: string; everyMs: number; nextRunAt: Date }[]>;
}

export interface WorkOptions {
  /** Handlers that this worker runs at once. Default 1. */
  concurrency?: number;
  /** The time after which a running handler's job fails. Default 300_000. */
  timeoutMs?: number;
  /** Rests while `navigator.onLine` is false, and does not count failures that happen then. Backoffs end on its return. */
  requireOnline?: boolean;
  /** Stops the worker. */
  signal?: AbortSignal;
}

export interface BatchOptions extends WorkOptions {
  /** The most jobs in a batch. */
  size: number;
  /** How long to wait for a batch to fill. Jobs are not held meanwhile. Default 0. */
  lingerMs?: number;
}

export interface QueueWorker extends AsyncDisposable {
  /** Stops claiming, and waits for the handlers that are under way. */
  stop(): Promise<void>;
}
