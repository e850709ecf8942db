/**
 * `Symbol.asyncDispose`, or where that is missing, the symbol that compiled `await using` code looks
 * for.
 */
export const asyncDispose: typeof Symbol.asyncDispose = (Symbol.asyncDispose ??
  Symbol.for("Symbol.asyncDispose")) as typeof Symbol.asyncDispose;
