import type { CounterfoilError } from "../error.js";
import type { Chain, ChainOptions } from "./chain.js";
import type { Halt } from "./halt.js";
import type { Series, SeriesOptions } from "./numbering.js";
import type { Queue, QueueOptions } from "./queue.js";
import type { Sequence, SequenceOptions } from "./sequence.js";
import type { Live, Loose } from "./unexported.js";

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
   * Turns the clock guard off, for tests that set the clock. The guard refuses to date a document by a
   * clock that is more than a day behind the store's latest date, over 360 days ahead of it, or before 2020.
   */
  trustClock?: boolean;
  /**
   * By default the store asks the browser not to evict it, wherever asking shows the user no prompt.
   * True asks even with a prompt, and false never asks. No call waits for the answer.
   */
  persist?: boolean;
  /**
   * Sets up an empty store, whether this is a first visit or the browser wiped its storage: register
   * the device here, or `advance` counters. `open` waits for it in every tab. A throw rejects `open`
   * and keeps what was written, and the hook runs again at the next `open`. A store that was made without
   * this hook gets it from a later `open`, unless it has a counter by then.
   */
  // biome-ignore lint/suspicious/noExplicitAny: it may return anything, and callers take that for void.
  onCreate?(db: Counterfoil): any;
  /**
   * Gives the app's own database, which must have an object store named "counterfoil". Counterfoil
   * then keeps its records there, and can join the app's transactions.
   */
  connection?(): IDBDatabase | Promise<IDBDatabase>;
}

/** An open store, and one session on it. `DeviceField` is the field that a connected store's keys may leave out. */
export interface Counterfoil<DeviceField extends string = never> extends AsyncDisposable {
  /** Chosen at random when the store was made, so it changes only if the storage is wiped. */
  readonly id: string;
  /** A handle on counters that record no documents. Bad options throw INVALID_ARGUMENT at once. */
  sequence<const F extends string = never>(
    name: string,
    options?: Loose<SequenceOptions<F>>,
  ): Sequence<F, DeviceField>;
  /** A handle on gapless, numbered documents. Bad options throw INVALID_ARGUMENT at once. */
  series<D = unknown, const F extends string = never>(
    name: string,
    options?: Loose<SeriesOptions<F>>,
  ): Series<D, F, DeviceField>;
  /** For `series<Sale>(name, { by })`, where TypeScript infers no second type argument: any key compiles. */
  series<D = unknown>(name: string, options?: Loose<SeriesOptions<string>>): Series<D, string>;
  /** A handle on append-only chains, one for each key, that several series may share. */
  chain<V = unknown, D = unknown>(name: string, options?: Loose<ChainOptions<V, D>>): Chain<V, D>;
  /** A handle on a job queue. Bad options throw INVALID_ARGUMENT at once. */
  queue<P = unknown, R = unknown>(name: string, options?: Loose<QueueOptions>): Queue<P, R>;
  /**
   * Makes one commit of all the calls that `body` passes `tx` to. They roll back if it throws or
   * outlasts `timeoutMs` (default 5_000). Calls without `tx` are held up until it ends, so `body`
   * must be brief and must never await one.
   */
  transaction<T>(
    body: (tx: IDBTransaction) => T | Promise<T>,
    options?: Loose<{ timeoutMs?: number }>,
  ): Promise<T>;
  /**
   * Reports commits from every tab, and errors of background work. Take an event as a cue to read
   * again: it is no record of what changed. Returns a function that unsubscribes.
   */
  subscribe(listener: (event: Change) => void): () => void;
  /**
   * Until `resumeNumbering`, whatever would draw a number or add a link rejects with HALTED, in every tab and
   * across reloads. Cached numbers stop once their tab hears. Reads, replays, queues, `advance`, `import`, `grant`
   * and `seed` go on. A halt that is in force stays as it is.
   */
  haltNumbering(options: { reason: string }): Promise<void>;
  /** Says that no counter can now give a number that was given before, and that no chain has gone on elsewhere. */
  resumeNumbering(options: { reason: string }): Promise<void>;
  /** What the store defines, and who is connected to it. */
  status(): Promise<Status>;
  /** Runs `query` for its first listener and after commits in any tab, never twice at once. It should only read. */
  live<T>(query: () => Promise<T>): Live<T>;
  /**
   * Resolves once this handle has no call in flight, no handler running and no job due for its workers.
   * A call that only waits for a job, such as `settled`, does not count. For tests.
   */
  idle(): Promise<void>;
  /**
   * Lets pending calls finish, aborts handlers and gives claims back without counting an attempt. With
   * `everywhere`, it is a sign-out: once it resolves, no handle that was open or opening, in any tab or
   * worker, can use the store or start a handler. It rejects if the sign-out could not be stored.
   */
  close(options?: Loose<{ everywhere?: boolean }>): Promise<void>;
  // Last, so that it still compiles as a listener of events.
  close(): Promise<void>;
}

/** What `subscribe` reports. `name` is that of the sequence, series, chain or queue. */
export type Change =
  | { type: "sequence" | "series" | "chain" | "queue"; name: string }
  | { type: "recovered"; name: string; ids: number[] }
  | { type: "rangeLow"; name: string; key: Record<string, string | number>; remaining: number }
  | { type: "halted" | "resumed"; name?: undefined }
  | { type: "error"; error: CounterfoilError };

export interface Status {
  /** Each stored definition. `db.sequence(name, options)` accepts it as it is, and so for the next two. */
  sequences: { name: string; options: SequenceOptions<string> }[];
  series: { name: string; options: SeriesOptions<string> }[];
  queues: { name: string; options: QueueOptions }[];
  /** Absent until a chain has a link. `series` names those that have added one; their `options` leave it out. */
  chains?: { name: string; options: Pick<ChainOptions, "by" | "voids">; series: string[] }[];
  /** The store's sessions, with the jobs that they hold. `self` marks the one that asked. */
  sessions: { id: string; self: boolean; claims: { queue: string; id: number }[] }[];
  /** Present while numbering is halted. */
  halted?: Halt;
  /** The latest 1,000 halts that have ended, oldest first. Absent if there are none. */
  halts?: (Halt & { resumedAt: Date; resumeReason: string })[];
  /** Whether Web Locks exist here. Without them (plain http), recovery waits for `unresponsiveAfterMs`. */
  webLocks: boolean;
  /** Whether the browser has promised not to evict this origin's storage. */
  persisted: boolean;
}
