/** A new object after each run of the query, and the same one in between. */
export interface LiveState<T> {
  /**
   * The result of the latest successful run, which stays when a later run fails. It becomes undefined
   * once the handle ends, so that no data stays on show after a sign-out.
   */
  value: T | undefined;
  /** What the latest run threw, or undefined. */
  error: unknown;
  /** True until the first run has ended. */
  loading: boolean;
}
