import type { ErrorCode } from "./types.js";

/** Every failure of Counterfoil's own. Go by `code`: the message is for people, and may change. */
export class CounterfoilError extends Error {
  readonly code: ErrorCode;
  /** Set on the STORAGE errors after which the write may have landed all the same. */
  declare mayHaveCommitted?: true;

  constructor(code: ErrorCode, message: string = code, options?: ErrorOptions) {
    super(message, options);
    this.name = "CounterfoilError";
    this.code = code;
  }
}
