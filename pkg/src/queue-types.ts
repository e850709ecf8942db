// The public types of `counterfoil/queue`: those of the default entry, less numbering.

import type * as full from "./types.js";

export type {
  Added,
  AddOptions,
  BatchHandler,
  BatchOptions,
  Claim,
  ErrorCode,
  Handler,
  InTransaction,
  Job,
  JobState,
  LiveState,
  Page,
  Paging,
  Queue,
  QueueOptions,
  QueueWorker,
  Wait,
  WorkOptions,
} from "./types.js";

export interface OpenOptions extends Omit<full.OpenOptions, "onCreate"> {
  /**
   * Sets up an empty store, as in the default entry. It runs once for the store, in whichever entry
   * opens it first.
   */
  // biome-ignore lint/suspicious/noExplicitAny: it may return anything, and callers take that for void.
  onCreate?(db: Counterfoil): any;
}

/** An open store, and one session on it. Any sequences and series in the store are left as they are. */
export interface Counterfoil
  extends AsyncDisposable,
    Pick<full.Counterfoil, "id" | "queue" | "transaction" | "live" | "idle" | "close"> {
  /**
   * Reports commits to queues from every tab, and errors of background work. Take an event as a cue
   * to read again. Returns a function that unsubscribes.
   */
  // The intersection lets a store of the default entry pass for this one, though it reports more kinds of event.
  subscribe(listener: ((event: Change) => void) & object): () => void;
  /** The store's queues, and who is connected to it. */
  status(): Promise<Status>;
}

/** What `subscribe` reports. `name` is that of the queue. */
export type Change = { type: "queue"; name: string } | Extract<full.Change, { type: "recovered" | "error" }>;

export type Status = Omit<full.Status, "sequences" | "series" | "chains" | "halted" | "halts">;
