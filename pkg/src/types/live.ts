/** A new object after each run of the query, and the same one in between. */
export interface LiveState<T> {
  /** The latest result. A failure keeps it, unless the failure says that the handle has ended. */
  value: T | undefined;
  /** What the latest run threw, or undefined. */
  error: unknown;
  /** True until the first run has ended. */
  loading: boolean;
}
