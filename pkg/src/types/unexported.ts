// Types that the public ones share. No entry exports them.

import type { Key } from "./common.js";
import type { LiveState } from "./live.js";

/** The default of a key's fields. Unlike `string`, it fits a handle or document of any `by`, both ways. */
// biome-ignore lint/suspicious/noExplicitAny: as above.
type AnyFields = any;

/**
 * Options as a call takes them: undefined or null is the same as leaving one out, so that a reply's
 * nullable field can be passed back. The exported interfaces stay plain, for code that reads them.
 */
type Loose<O> = {
  [K in keyof O]: O[K] | (object extends Pick<O, K> ? AlsoTaken<K> : never);
};

/** An app's own value is stored as it is, even null. An app's own id may be a number. */
type AlsoTaken<K> = K extends "data"
  ? undefined
  : K extends "ref" | "group" | "dedupe"
    ? number | null | undefined
    : null | undefined;

/** A key as a call takes it. `DeviceField` may be left out, and is `never` unless the store is connected. */
type GivenKey<F extends string, DeviceField extends string> = [DeviceField] extends [never]
  ? Key<F>
  : [Extract<F, DeviceField>] extends [never]
    ? Key<F>
    : Record<Exclude<F, DeviceField>, string | number> & PartialKey<Extract<F, DeviceField>>;

/** A key and then options. The key may be left out unless it is known to need some field. */
type KeyAnd<F extends string, O, DeviceField extends string> = [
  [DeviceField] extends [never] ? F : Exclude<F, DeviceField>,
] extends [never]
  ? [key?: GivenKey<F, DeviceField>, options?: Loose<O>]
  : string extends F
    ? [key?: GivenKey<F, DeviceField>, options?: Loose<O>]
    : [key: GivenKey<F, DeviceField>, options?: Loose<O>];

/** The whole key, or its first fields in the order of `by`. */
type PartialKey<F extends string> = { [Field in keyof Key<F>]?: Key<F>[Field] | undefined };

/** A query that follows the store. It runs only while it has a listener, and is loading otherwise. */
interface Live<T> {
  get(): LiveState<T>;
  /** Calls `listener` at once and after each run, as Svelte's stores do. Returns a function that unsubscribes. */
  subscribe(listener: (state: LiveState<T>) => void): () => void;
}

export type { AnyFields, GivenKey, KeyAnd, Live, Loose, PartialKey };
