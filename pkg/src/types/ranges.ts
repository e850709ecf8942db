/** Numbers that one store alone may issue, both ends included. */
export interface NumberRange {
  from: number;
  to: number;
  /** From this moment on, what is left of the range goes unused. */
  expiresAt?: Date | string | undefined;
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
  size?: number | undefined;
  /** Ask again when fewer than this remain. Default: half of `size`. */
  refillBelow?: number | undefined;
  /** How many days ahead to get a range for the coming period. Default 7. */
  prefetchDays?: number | undefined;
  /** A fetch that takes longer is aborted and tried again. Default 10_000. */
  timeoutMs?: number | undefined;
}
