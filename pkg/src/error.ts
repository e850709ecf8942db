import type { Doc, ErrorCode } from "./types.js";

/** Every failure of Counterfoil's own. Go by `code`: the message is for people, and may change. */
export class CounterfoilError extends Error {
  readonly code: ErrorCode;
  /** Set on the STORAGE errors after which the write may have landed all the same. */
  declare mayHaveCommitted?: true;
  /** Set on the CONFLICT of an `issue` that repeats a `ref` with other `data`: the ref's first document. */
  declare existing?: Doc;

  constructor(code: ErrorCode, message: string = code, options?: ErrorOptions) {
    super(message, options);
    this.name = "CounterfoilError";
    this.code = code;
  }
}
