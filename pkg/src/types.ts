// The public types. A method that returns a promise reports every failure by rejecting it.

// For apps whose `lib` is older: an error's `cause` (whose types need AggregateError), and `await using`.
/// <reference lib="es2021.promise" preserve="true" />
/// <reference lib="es2022.error" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

import type { CounterfoilError } from "./error.js";

export interface OpenOptions {
  /**
   * With "strict", the default, nothing resolves until the browser reports the write on disk.
   * "default" leaves that to the browser, and a power cut may then undo the latest writes.
   */
  durability?: "strict" | "default";
  /**
   * The longest that a call queues behind another transaction before it rejects with BUSY. Default 10_000.
   * It also bounds the wait for `connection`, and for an `onCreate` that is running in the same tab.
   */
  busyTimeoutMs?: number;
  /** The silence after which a session that still exists, such as a frozen tab, loses its claims. Default 30_000. */
  unresponsiveAfterMs?: number;
  /**
   * Sets up an empty store, whether this is a first visit or the browser wiped its storage: register
   * the device here, or `advance` counters. `open` waits for it in every tab. A throw rejects `open`
   * and keeps what was written, and the hook runs again at the next `open`.
   */
  onCreate?(db: Counterfoil): void | Promise<void>;
  /**
   * Gives the app's own database, which must have an object store named "counterfoil". Counterfoil
   * then keeps its records there, and can join the app's transactions.
   */
  connection?(): IDBDatabase | Promise<IDBDatabase>;
}

/** An open store, and one session on it. */
export interface Counterfoil extends AsyncDisposable {
  /** Chosen at random when the store was made, so it changes only if the storage is wiped. */
  readonly id: string;
  /** A handle on counters that record no documents. Bad options throw INVALID_ARGUMENT at once. */
  sequence<const F extends string = never>(name: string, options?: SequenceOptions<F>): Sequence<F>;
  /** A handle on gapless, numbered documents. Bad options throw INVALID_ARGUMENT at once. */
  series<D = unknown, const F extends string = never>(name: string, options?: SeriesOptions<F>): Series<D, F>;
  /** A handle on a job queue. Bad options throw INVALID_ARGUMENT at once. */
  queue<P = unknown, R = unknown>(name: string, options?: QueueOptions): Queue<P, R>;
  /**
   * Makes one commit of all the calls that `body` passes `tx` to. They roll back if it throws or
   * outlasts `timeoutMs` (default 5_000). Calls without `tx` are held up until it ends, so `body`
   * must be brief and must never await one.
   */
  transaction<T>(body: (tx: IDBTransaction) => T | Promise<T>, options?: { timeoutMs?: number }): Promise<T>;
  /**
   * Reports commits from every tab, and errors of background work. Take an event as a cue to read
   * again: it is no record of what changed. Returns a function that unsubscribes.
   */
  subscribe(listener: (event: Change) => void): () => void;
  /** What the store defines, and who is connected to it. */
  status(): Promise<Status>;
  /** Lets pending calls finish, aborts handlers and gives claims back without counting an attempt. */
  close(): Promise<void>;
}

export interface InTransaction {
  /**
   * The transaction to join: from `db.transaction`, or a readwrite one of the app's that covers the
   * "counterfoil" object store. What the call returns holds only if that transaction commits.
   */
  tx?: IDBTransaction;
}

/**
 * Picks a counter, with a value for every field in `by`. Values that print the same are the same:
 * 2016 and " 2016 " share a counter, as do Unicode's composed and decomposed forms. "01" and "1"
 * differ, and so do "a" and "A", though a series rejects the second spelling with CONFLICT.
 */
export type Key<F extends string> = [F] extends [never] ? Record<string, never> : Record<F, string | number>;

/** A key, which may be left out when there is no `by`, and then options. */
type KeyAnd<F extends string, O> = [F] extends [never]
  ? [key?: Key<F>, options?: O]
  : [key: Key<F>, options?: O];

export interface SequenceOptions<F extends string> {
  /** The fields of the key. Each distinct key counts on its own; with no fields there is one counter. */
  by?: readonly F[];
  /** A new counter's first number. Default 1, or the nearer bound if 1 is outside `min` to `max`. */
  start?: number;
  /** The distance between numbers; negative counts down. Default 1. */
  step?: number;
  /** The lowest number allowed. */
  min?: number;
  /** The highest number allowed. */
  max?: number;
  /** Wrap round at a bound instead of rejecting with EXHAUSTED, which gives up uniqueness. */
  cycle?: boolean;
  /** Numbers taken with each write and then handed out from memory. Leftovers are skipped. Default 1. */
  cache?: number;
}

/** Unique numbers for each key. One that is drawn and not used leaves a gap. */
export interface Sequence<F extends string> {
  /** Draws a number. Unless `tx` is given, it is committed before you see it and cannot be given back. */
  next(...args: KeyAnd<F, InTransaction>): Promise<number>;
  /** Draws `count` numbers in a row, `from` and `to` included, for the cost of one. */
  reserve(key: Key<F>, count: number, options?: InTransaction): Promise<{ from: number; to: number }>;
  /** How far the counter has got, counting cached numbers. Null if it was never used. */
  last(...args: KeyAnd<F, InTransaction>): Promise<number | null>;
  /** Moves the counter forward to `last`, and never back. Other tabs still use up what they have cached. */
  advance(key: Key<F>, last: number, options?: InTransaction): Promise<void>;
  /** Every counter, sorted by key. */
  counters(): Promise<{ key: Key<F>; last: number }[]>;
}

export interface SeriesOptions<F extends string> {
  /** The fields of the key. Each distinct key counts on its own. */
  by?: readonly F[];
  /** A new counter's first number. Default 1. */
  start?: number;
  /** The highest number allowed; after it, EXHAUSTED. */
  max?: number;
  /**
   * Counts each period separately. Their labels look like "2026", "FY2026" (named for its first
   * year), "2026-Q1", "2026-03", "2026-W01" (ISO weeks) and "2026-03-31".
   */
  period?: "year" | "fiscalYear" | "quarter" | "month" | "week" | "day";
  /** The fiscal year's first day, as "MM-DD". Default "01-01". */
  fiscalYearStart?: string;
  /**
   * The IANA zone that decides which day a moment falls on. If left out, the device's zone is stored
   * at first use. A series with both `ranges` and `period` must name one.
   */
  timeZone?: string;
  /**
   * The template of a document's text, such as "INV-{YYYY}-{n:5}". Tokens: {n}; a key field by its
   * name; {YYYY}, {YY}, {MM}, {DD}, {Q}; {GGGG} and {WW} for ISO weeks; {FY} and {FYEND} for the
   * years in which the fiscal year starts and ends, shortened as {FY:2} and {FYEND:2}. A width, as in
   * {n:5} or {till:2}, pads and never truncates. {{ and }} print braces. A template that could print
   * two documents alike is refused. The default joins period, key and number with "-".
   */
  format?: string;
  /** The most code points in a text. A longer one rejects with LIMIT_EXCEEDED and uses no number. */
  maxLength?: number;
  /** Keeps dates in number order: one earlier than the counter's latest is OUT_OF_ORDER. Default false. */
  chronological?: boolean;
  /**
   * Lets devices share the series while offline, by issuing only numbers that a server granted.
   * With `true` you call `grant`; a `RangeSource` is asked automatically.
   */
  ranges?: true | RangeSource;
}

/** A moment, as a Date or an ISO timestamp that has an offset, or a day, as in "2026-03-31". */
export type DocumentDate = Date | string;

/** Names a period. With neither field, it is the current one. */
export interface When {
  /** Any date within the period. */
  date?: DocumentDate;
  /** The period's label. */
  period?: string;
}

/**
 * A queue that gets a job in the same commit, with the document as its payload. Unless `group` says
 * otherwise, a document's jobs run in order, so its void follows its issue. A call that changes
 * nothing (a replayed issue, a second void) adds no job.
 */
export type Enqueue<D, F extends string> =
  QueueOf<D, F> | ({ queue: QueueOf<D, F> } & Pick<AddOptions, "priority" | "delayMs" | "runAt" | "group">);

// biome-ignore lint/suspicious/noExplicitAny: the queue may have any result type.
type QueueOf<D, F extends string> = string | Queue<Doc<D, F>, any>;

export interface IssueOptions<D, F extends string> extends InTransaction {
  /** The document's content: any value that IndexedDB can hold, even a Blob. Later changes to it are not seen. */
  data?: D;
  /** Decides the period and the date in the text. Default: now. */
  date?: DocumentDate;
  /**
   * Your own id for the document. Issuing it again gives the original back, ignoring the new `date`
   * and `data`, so retries are harmless. CONFLICT if the key differs or the original was pruned.
   */
  ref?: string;
  enqueue?: Enqueue<D, F>;
}

/** A numbered document. */
export interface Doc<D, F extends string> {
  series: string;
  key: Key<F>;
  /** The period's label, or null in a series without periods. */
  period: string | null;
  number: number;
  /** The number as printed, unique within the series. */
  text: string;
  /** "YYYY-MM-DD", in the time zone of the series. */
  date: string;
  /** When it was written, by the device's clock. */
  issuedAt: Date;
  ref: string | null;
  data: D;
  voided: { reason: string; at: Date } | null;
}

/** A document's counter and number. */
export interface DocParts<F extends string> {
  key?: Key<F>;
  /** Default: the current period. */
  period?: string;
  number: number;
}

/**
 * A document's text, in which case, stray spaces and other scripts' digits are forgiven; or its ref; or
 * its parts. A whole document must be of this series and have its text.
 */
export type DocLocator<F extends string> = string | { ref: string } | DocParts<F>;

/** Narrows a call to some counters. */
export interface CounterFilter<F extends string> {
  /** The whole key, or its first fields in the order of `by`. */
  key?: Partial<Key<F>>;
  period?: string;
}

/** A spreadsheet's cell. The objects are ExcelJS's formulas, rich texts, links and errors. */
type Cell =
  | string
  | number
  | boolean
  | Date
  | null
  | undefined
  | { formula: string }
  | { sharedFormula: string }
  | { richText: unknown }
  | { hyperlink: string }
  | { error: string };

/** A row of `import` whose fields have their exact names. */
interface ImportRow<D, F extends string> {
  text: Cell;
  /** Also as ledgers spell it, such as "31/03/2026", "31-Mar-26" or a serial number. */
  date?: Cell;
  ref?: Cell;
  data?: D;
  /** `{ reason }`, or a flag such as true, "yes" or 0. */
  voided?: { reason: string; at?: DocumentDate } | Cell;
  key?: Key<F>;
  period?: Cell;
  number?: Cell;
}

type Unreadable<F extends string> = {
  /** Absent unless the call met documents whose file the browser has lost. */
  unreadable?: { key: Key<F>; period: string | null; number: number }[];
};

/** Gapless numbers: each is committed together with its document. */
export interface Series<D, F extends string> {
  /** Stores a document under the next number. `replayed` means that its `ref` was already known. */
  issue(
    ...args: KeyAnd<F, IssueOptions<D, F>>
  ): Promise<Doc<D, F> & { replayed: boolean; jobId: number | null }>;
  /** Previews the next number, which another caller may still take first. */
  peek(
    ...args: KeyAnd<F, InTransaction & { date?: DocumentDate }>
  ): Promise<{ number: number; text: string }>;
  /** The document, or null if there is none. */
  find(which: DocLocator<F> | Doc<unknown, F>, options?: InTransaction): Promise<Doc<D, F> | null>;
  /** Documents sorted by key, period and number. `from` and `to` are the first and last day wanted. */
  list(
    options?: Paging & CounterFilter<F> & { from?: DocumentDate; to?: DocumentDate },
  ): Promise<Page<Doc<D, F>> & Unreadable<F>>;
  /** Marks a document void. It stays stored, and its number stays used. */
  void(
    which: DocLocator<F> | Doc<unknown, F>,
    options: InTransaction & { reason: string; enqueue?: Enqueue<D, F> },
  ): Promise<Doc<D, F>>;
  /** Moves a counter forward to `last`, and never back. `audit` lists the skipped numbers with `reason`. */
  advance(key: Key<F>, last: number, options?: InTransaction & When & { reason?: string }): Promise<void>;
  /**
   * Stores documents that were numbered elsewhere. A row needs only its `text`, unless that is in an
   * earlier format: then give its parts as well. Rows may come straight from a CSV or xlsx reader.
   * One bad row, named in the error, rejects them all. Importing the same rows twice is harmless.
   * Await it before issuing: a later call can commit first.
   */
  import(
    rows: Iterable<ImportRow<D, F> | Record<string, Cell> | readonly unknown[] | null | undefined>,
    options?: {
      /** How to read 03/04/2026 when no row of the ledger settles it. */
      dateOrder?: "DMY" | "MDY";
      /** Writes nothing, and reports the bad rows (the first 1,000) instead of rejecting at the first. */
      dryRun?: boolean;
    },
  ): Promise<{
    /** How many documents are new. With `dryRun`, how many of the good rows would be. */
    imported: number;
    /** Only with `dryRun`. Rows count from 1, blank ones included. */
    problems?: { row: number; code: ErrorCode; message: string }[];
    /** Only with `dryRun`: where each counter that has a row would end, so that a mistyped number shows. */
    counters?: { key: Key<F>; period: string | null; last: number }[];
  }>;
  /**
   * Frees space by deleting from the start of each counter, up to the first document that is not
   * older than `before` or still has an unfinished job. Counters and refs are kept.
   */
  prune(options: { before: DocumentDate }): Promise<{ pruned: number } & Unreadable<F>>;
  /** Every counter, with how far it has got. */
  counters(): Promise<{ key: Key<F>; period: string | null; last: number }[]>;
  /** Reads the documents of each counter, and accounts for every number that has none. */
  audit(options?: CounterFilter<F>): Promise<Audit<F>[]>;
  /** Gives this store a range to issue from. The same range again is ignored; an overlap is CONFLICT. */
  grant(key: Key<F>, range: NumberRange, options?: When): Promise<void>;
  /** How many granted numbers are neither used nor expired. */
  remaining(...args: KeyAnd<F, When>): Promise<number>;
  /** Tops up from the `RangeSource` right away if the counter is low. Resolves like `remaining`. */
  refill(...args: KeyAnd<F, When>): Promise<number>;
}

/** The account of one counter. */
export interface Audit<F extends string> {
  key: Key<F>;
  period: string | null;
  last: number;
  /** How many documents are stored, void or not. */
  issued: number;
  voided: number;
  /** The spans of numbers, ends included, that have no document. */
  gaps: {
    from: number;
    to: number;
    /**
     * Skipped by `advance`, left out of an `import`, removed by `prune`, unused in a range that
     * expired, or never granted to this store. Only "missing" is unexplained, and means data loss.
     */
    cause: "advanced" | "imported" | "pruned" | "expired" | "elsewhere" | "missing";
    reason?: string;
  }[];
}

/** Numbers that one store alone may issue, both ends included. */
export interface NumberRange {
  from: number;
  to: number;
  /** From this moment on, what is left of the range goes unused. */
  expiresAt?: Date | string;
}

/** What a `RangeSource` passes on to the server. */
export interface RangeRequest {
  /** The same on every retry, so that the server can repeat its answer. */
  requestId: string;
  /** The asking store's `db.id`. */
  storeId: string;
  series: string;
  key: Record<string, string | number>;
  period: string | null;
  /** How many numbers are wanted. */
  size: number;
  /**
   * Only where another key could print the same texts, as ("a-b", "c") and ("a", "b-c") do. The
   * server must grant ranges to just one of the keys of a series that share a signature.
   */
  signature?: string;
}

/**
 * Fetches ranges in the background. When no number is left, `issue` waits for one more fetch before
 * it rejects with EXHAUSTED; inside a transaction it does not wait.
 */
export interface RangeSource {
  /** Gets a range from your server. It is called in only one tab at a time. */
  fetch(request: RangeRequest, options: { signal: AbortSignal }): Promise<NumberRange>;
  /** Numbers to ask for each time. Default 100. */
  size?: number;
  /** Ask again when fewer than this remain. Default: half of `size`. */
  refillBelow?: number;
  /** How many days ahead to get a range for the coming period. Default 7. */
  prefetchDays?: number;
  /** A fetch that takes longer is aborted and tried again. Default 10_000. */
  timeoutMs?: number;
}

/** These are stored and shared by every tab. Leaving one out does not reset it. */
export interface QueueOptions {
  /** A job that has failed this often is dead. Default Infinity, so that a long outage loses nothing. */
  maxAttempts?: number;
  /** A job whose holder has crashed or fallen silent this often is dead. Default 10. */
  maxCrashes?: number;
  /**
   * The wait after a failure starts at `baseMs` (default 1_000) and doubles as far as `maxMs`
   * (300_000). A random fraction of it, at most `jitter` (0.2), is taken off.
   */
  backoff?: { baseMs?: number; maxMs?: number; jitter?: number };
  /** How many of the latest done or cancelled jobs stay readable. Default 100. Others are never dropped. */
  keepDone?: number;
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
  /** When `dedupe` finds such a job, overwrite its payload. */
  replace?: boolean;
}

export type JobState = "ready" | "delayed" | "blocked" | "running" | "done" | "dead" | "cancelled";

/** A job as it stood when it was read. */
export interface Job<P, R = unknown> {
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
  lastError: { name: string; message: string } | null;
  /** What a done job was completed with. */
  result?: R;
  /** Set when the payload or result cannot be read, and so is undefined. */
  unreadable?: { name: string; message: string };
}

/** A job that this session holds. Once the hold is gone, each method rejects with CLAIM_LOST and does nothing. */
export interface Claim<P, R> extends Job<P, R>, AsyncDisposable {
  /** Tells the work to stop: the claim was lost, the job was cancelled or timed out, or the store is closing. */
  readonly signal: AbortSignal;
  /** Makes the job done. */
  complete(result?: R, options?: InTransaction): Promise<void>;
  /** Counts a failure, and retries after the backoff or `delayMs`. With `retry: false` the job is dead. */
  fail(error: unknown, options?: InTransaction & { retry?: boolean; delayMs?: number }): Promise<void>;
  /** Puts the job back where it was, counting no failure. `await using` does so for an unsettled claim. */
  release(options?: InTransaction & { delayMs?: number }): Promise<void>;
}

export interface Wait {
  /** How long to wait for a job, up to Infinity. Default 0. */
  waitMs?: number;
  /** Ends the wait: the call rejects with the signal's reason and holds no job. */
  signal?: AbortSignal;
}

/** Runs a job. If it has not settled the claim, its return value completes the job and a throw fails it. */
// biome-ignore lint/suspicious/noConfusingVoidType: a handler need not return a result.
export type Handler<P, R> = (job: Claim<P, R>) => R | void | Promise<R | void>;

export interface Added {
  id: number;
  /** True if `dedupe` matched, and `id` is that of the job already waiting. */
  deduped: boolean;
}

/** Jobs that are each held by at most one session at a time. */
export interface Queue<P, R> {
  /** Adds a job. The payload is any value that IndexedDB can hold. */
  add(payload: P, options?: AddOptions & InTransaction): Promise<Added>;
  /** Adds every job in one commit, or none of them. */
  addMany(jobs: Iterable<{ payload: P } & AddOptions>, options?: InTransaction): Promise<Added[]>;
  /** Takes the next job that nobody holds, like SQL's FOR UPDATE SKIP LOCKED. Null if none comes within `waitMs`. */
  claim(options?: Wait): Promise<Claim<P, R> | null>;
  /** Like `claim`, for up to `max` jobs. */
  claimMany(max: number, options?: Wait): Promise<Claim<P, R>[]>;
  /**
   * Takes one given job, like FOR UPDATE NOWAIT. Rejects with LOCKED if it is still held after
   * `waitMs`. Null if it does not exist or is not ready.
   */
  claimById(id: number, options?: Wait): Promise<Claim<P, R> | null>;
  /** Runs `handler` on jobs as they become ready, until stopped. */
  work(handler: Handler<P, R>, options?: WorkOptions): QueueWorker;
  /**
   * Runs `handler` until no job is ready, which suits a service worker's sync event. `remaining` is
   * the number of jobs left ready, delayed, blocked or running.
   */
  drain(
    handler: Handler<P, R>,
    options?: WorkOptions,
  ): Promise<{ done: number; failed: number; remaining: number; nextRunAt: Date | null }>;
  /** The job, or null if it does not exist or is no longer kept. */
  get(id: number, options?: InTransaction): Promise<Job<P, R> | null>;
  /** Browses without claiming. The order is by id, except that ready jobs are in the order of claiming. */
  list(options?: Paging & { state?: JobState }): Promise<Page<Job<P, R>>>;
  /** Jobs in each state. `unfinished` totals every state except done and cancelled. */
  counts(): Promise<Record<JobState | "unfinished", number>>;
  /** Resolves once any tab makes the job done, dead or cancelled; with null if it has been dropped. */
  settled(id: number, options?: { signal?: AbortSignal }): Promise<Job<P, R> | null>;
  /** Revives a dead or cancelled job, or hurries a delayed one. It keeps its place, and its attempts start over. */
  retry(id: number): Promise<boolean>;
  /** Retries all dead jobs, or all delayed ones, and counts them. */
  retryAll(state?: "dead" | "delayed"): Promise<number>;
  /** Cancels an unfinished job, even a running or dead one, so that its group moves on. */
  cancel(id: number, options?: InTransaction): Promise<boolean>;
  /** Suspends claiming in all tabs, across reloads, until `resume` or for `forMs`. */
  pause(options?: { forMs?: number }): Promise<void>;
  resume(): Promise<void>;
  isPaused(): Promise<boolean>;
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

export interface QueueWorker extends AsyncDisposable {
  /** Stops claiming, and waits for the handlers that are under way. */
  stop(): Promise<void>;
}

export interface Paging {
  /** The most items in a page. Default 100. */
  limit?: number;
  /** The `next` of the page before. */
  after?: string;
  /** Starts from the end. */
  reverse?: boolean;
}

export interface Page<T> {
  /** Fewer than `limit` only on the last page. */
  items: T[];
  /** The `after` of the following page, or null if there is none. */
  next: string | null;
}

/** What `subscribe` reports. `name` is that of the sequence, series or queue. */
export type Change =
  | { type: "sequence" | "series" | "queue"; name: string }
  | { type: "recovered"; name: string; ids: number[] }
  | { type: "rangeLow"; name: string; key: Record<string, string | number>; remaining: number }
  | { type: "error"; error: CounterfoilError };

export interface Status {
  /** Each stored definition. `db.sequence(name, options)` accepts it as it is, and so for the next two. */
  sequences: { name: string; options: SequenceOptions<string> }[];
  series: { name: string; options: SeriesOptions<string> }[];
  queues: { name: string; options: QueueOptions }[];
  /** The store's sessions, with the jobs that they hold. `self` marks the one that asked. */
  sessions: { id: string; self: boolean; claims: { queue: string; id: number }[] }[];
  /** Whether Web Locks exist here. Without them (plain http), recovery waits for `unresponsiveAfterMs`. */
  webLocks: boolean;
  /** Whether the browser has promised not to evict this origin's storage. */
  persisted: boolean;
}

/** The `code` of a `CounterfoilError`. docs/guarantees.md gives the cause and remedy of each. */
export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "LIMIT_EXCEEDED"
  | "CONFLICT"
  | "NOT_FOUND"
  | "EXHAUSTED"
  | "OUT_OF_ORDER"
  | "LOCKED"
  | "CLAIM_LOST"
  | "BUSY"
  | "TIMEOUT"
  | "ABORTED"
  | "QUOTA_EXCEEDED"
  | "STORAGE"
  | "STORE_LOST"
  | "NEWER_FORMAT"
  | "CORRUPT"
  | "UNSUPPORTED"
  | "CLOSED";
