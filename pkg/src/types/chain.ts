import type { InTransaction, Key, Page, Paging } from "./common.js";
import type { Draft } from "./numbering.js";
import type { AddOptions, Queue } from "./queue.js";
import type { Loose, PartialKey } from "./unexported.js";

/** `V` is a link's value, and `D` the data of the chain's documents and of what is appended. */
export interface ChainOptions<V = unknown, D = unknown> {
  /** The fields of the key. Each distinct key has a chain of its own. Fixed once stored, as `voids` is. */
  by?: readonly string[];
  /** Whether a void is a link too. Default true. */
  voids?: boolean;
  /**
   * Gives the new link's value: a hash, a signature, running totals. It runs while the store is held,
   * so keep it brief, off the network and away from the store. A throw rejects that one call with what
   * was thrown, and spends nothing. It is not called on a replay, and is called again if a commit is
   * repeated. A `tx`, the app's own too, is kept alive meanwhile, and stays usable afterwards.
   *
   * The default is SHA-256, in hex, over the canonical JSON (RFC 8785) of the entry and the value before it.
   * It refuses data that JSON would lose, such as a Map or a Blob. The first link fixes which a chain has.
   */
  link?(entry: Entry<D>, previous: Link<V, D> | null): V | Promise<V>;
  /** A `link`, `compose` or `check` that takes longer rejects its call with TIMEOUT. Default 5_000. */
  timeoutMs?: number;
}

export interface Link<V = unknown, D = unknown> {
  key: Key<string>;
  /** 1, 2, 3… within the key, in the order of commits. */
  seq: number;
  /** By the device's clock. Sign this time, and do not read the clock again. */
  at: Date;
  kind: "issue" | "void" | "append" | "seed";
  /** The document of an issue or a void, or the one that an `append` named. */
  doc: Draft | null;
  /** What `append` was given. */
  data?: D;
  /** A void's or a seed's. */
  reason?: string;
  value: V;
}

/** What a document shows of its link. */
export type LinkStub<V = unknown> = Pick<Link<V>, "seq" | "at" | "value">;

/** A link that has no value yet. For an issue or a void, `data` is the document's. */
export type Entry<D = unknown> = Omit<Link<unknown, D>, "value">;

// biome-ignore lint/suspicious/noExplicitAny: the queue may take documents too, and have any result type.
type LinkQueue = string | Queue<any, any>;

/**
 * Append-only lists of links, one for each key. Once a series has added a link, a handle without the
 * chain can read it but gets CONFLICT from `issue` and `void`, and `import` takes only repeats.
 */
export interface Chain<V = unknown, D = unknown> {
  /**
   * Adds a link that is not a document, such as a day's closing. A `ref` that this key knows gives the
   * first link back, or CONFLICT if `data` differs. `enqueue` adds a job in the same commit, with the link
   * as its payload.
   */
  append(
    key: Key<string>,
    data: D,
    options?: Loose<
      InTransaction & {
        /** The stored document that the link is about, as for a fiscal correction under the same number. */
        doc?: Draft;
        ref?: string;
        enqueue?:
          | LinkQueue
          | ({ queue: LinkQueue } & Loose<Pick<AddOptions, "priority" | "delayMs" | "runAt" | "group">>);
      }
    >,
  ): Promise<Link<V, D> & { replayed: boolean }>;
  /** The latest link, or null if there is none. */
  head(key?: Key<string>, options?: Loose<InTransaction>): Promise<Link<V, D> | null>;
  /** Links sorted by key and `seq`. `key` may be the first fields only; `fromSeq` is the lowest wanted. */
  list(options?: Loose<Paging & { key?: PartialKey<string>; fromSeq?: number }>): Promise<Page<Link<V, D>>>;
  /**
   * Continues a chain that was kept elsewhere, from its last link. `seq` must be above the head's,
   * or else CONFLICT; a repeat changes nothing.
   */
  seed(
    key: Key<string>,
    last: { seq: number; value: V; doc?: Draft | null | undefined; reason: string },
    options?: Loose<InTransaction>,
  ): Promise<void>;
  /**
   * Walks the links with their stored documents, as far as the first bad one. A link that is missing,
   * or whose document is, is bad. Links whose documents were pruned or erased count as unchecked.
   * With no key it checks every key.
   */
  verify(
    key?: Key<string>,
    options?: Loose<{
      /** By default `link` runs again and must give the same. This is for signatures that differ each time. */
      check?(entry: Entry<D>, previous: Link<V, D> | null, value: V): boolean | Promise<boolean>;
      /** A link known from elsewhere, which reveals a lost tail. */
      head?: { seq: number; value: V } | null;
      signal?: AbortSignal;
    }>,
  ): Promise<{
    ok: boolean;
    checked: number;
    unchecked: number;
    /** The `seq` of each seed. */
    seeds: number[];
    firstBad: number | null;
    /** The key of `firstBad`, where every key was checked. */
    key?: Key<string>;
  }>;
}
