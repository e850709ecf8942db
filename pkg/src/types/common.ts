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
export type Key<F extends string = string> = [F] extends [never]
  ? Record<string, never>
  : Record<F, string | number>;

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

/** The `code` of a `CounterfoilError`. docs/reference/errors.md gives the cause and remedy of each. */
export type ErrorCode =
  | "INVALID_ARGUMENT"
  | "LIMIT_EXCEEDED"
  | "CONFLICT"
  | "NOT_FOUND"
  | "EXHAUSTED"
  | "OUT_OF_ORDER"
  | "SEALED"
  | "DATE_SUSPECT"
  | "HALTED"
  | "UNREGISTERED"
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
