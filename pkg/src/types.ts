// The public types. A method that returns a promise reports every failure by rejecting it.

// For apps whose `lib` is older: `for await`, an error's `cause` (whose types need AggregateError), and `await using`.
/// <reference lib="es2018.asynciterable" preserve="true" />
/// <reference lib="es2021.promise" preserve="true" />
/// <reference lib="es2022.error" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export type * from "./types/chain.js";
export type { Closing, Run } from "./types/closing.js";
export type * from "./types/common.js";
export type * from "./types/halt.js";
export type * from "./types/live.js";
export type * from "./types/numbering.js";
export type * from "./types/queue.js";
export type * from "./types/ranges.js";
export type * from "./types/sequence.js";
export type * from "./types/store.js";
