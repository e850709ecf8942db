import type { InTransaction, Key } from "./common.js";
import type { AnyFields, GivenKey, KeyAnd, Loose } from "./unexported.js";

export interface SequenceOptions<F extends string = string> {
  /** The fields of the key. Each distinct key counts on its own; with no fields there is one counter. */
  by?: readonly F[];
  /** A new counter's first number. Default 1, or the nearer bound if 1 is outside `min` to `max`. */
  start?: number;
  /** The distance between numbers; negative counts down. Default 1. */
  step?: number;
  /** The lowest number allowed. */
  min?: number;
  /** The highest number allowed. */
  max?: number;
  /** Wrap round at a bound instead of rejecting with EXHAUSTED, which gives up uniqueness. */
  cycle?: boolean;
  /** Numbers taken with each write and then handed out from memory. Leftovers are skipped. Default 1. */
  cache?: number;
}

/** Unique numbers for each key. One that is drawn and not used leaves a gap. */
export interface Sequence<F extends string = AnyFields, DeviceField extends string = never> {
  /** Draws a number. Unless `tx` is given, it is committed before you see it and cannot be given back. */
  next(...args: KeyAnd<F, InTransaction, DeviceField>): Promise<number>;
  /** Draws `count` numbers in a row, `from` and `to` included, for the cost of one. */
  reserve(
    key: GivenKey<F, DeviceField>,
    count: number,
    options?: Loose<InTransaction>,
  ): Promise<{ from: number; to: number }>;
  /** How far the counter has got, counting cached numbers. Null if it was never used. */
  last(...args: KeyAnd<F, InTransaction, DeviceField>): Promise<number | null>;
  /** Moves the counter forward to `last`, and never back. Other tabs still use up what they have cached. */
  advance(key: GivenKey<F, DeviceField>, last: number, options?: Loose<InTransaction>): Promise<void>;
  /** Every counter, sorted by key. */
  counters(): Promise<{ key: Key<F>; last: number }[]>;
}
