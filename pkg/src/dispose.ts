/** Where the engine lacks the symbol, compilers that lower `await using` look for this one. */
export const asyncDispose: symbol = Symbol.asyncDispose ?? Symbol.for("Symbol.asyncDispose");
