// The handles that users get. Each keeps its side of the wasm private, so that nothing shows but
// the documented API.

import type { Target } from "../generated/full/counterfoil.js";
import { asyncDispose } from "./dispose.js";
import type { Remote } from "./driver.js";
import { createLive } from "./live.js";
import { createLoader, type Source } from "./loader.js";
import { QueueHandle } from "./queue.js";
import type { Live, Loose } from "./types/unexported.js";
import type { Queue, QueueOptions } from "./types.js";

interface Api<Store> {
  open(name: string, options?: object): Promise<Store>;
  destroy(name: string, options?: object): Promise<void>;
}

export function createApi<Store>(
  source: Source,
  makeStore: (remote: Remote, id: string) => Store,
): Api<Store> {
  const loadRoot = createLoader(source);
  return {
    async open(...given) {
      const root = await loadRoot();
      const wrap = (target: Target, id: string): Store => makeStore(root.adopt(target), id);
      return root.call("open", [wrap, ...given]);
    },
    async destroy(...given) {
      return (await loadRoot()).call("destroy", given);
    },
  };
}

/** What a store has in every entry. `C` and `S` are that entry's `Change` and `Status`. */
export class StoreHandle<C extends object, S> {
  readonly #remote: Remote;
  readonly #id: string;
  readonly #withNumbering: boolean;

  constructor(remote: Remote, id: string, { withNumbering }: { withNumbering: boolean }) {
    this.#remote = remote;
    this.#id = id;
    this.#withNumbering = withNumbering;
  }

  get id(): string {
    return this.#id;
  }

  queue<P, R>(...given: [name: string, options?: Loose<QueueOptions>]): Queue<P, R> {
    return new QueueHandle(this.#remote.create("db.queue", given));
  }

  transaction<T>(
    ...given: [body: (tx: IDBTransaction) => T | Promise<T>, options?: Loose<{ timeoutMs?: number }>]
  ): Promise<T> {
    return this.#remote.call("db.transaction", given);
  }

  subscribe(...given: [listener: (event: C) => void]): () => void {
    const subscription = this.#remote.create("db.subscribe", [this.#withNumbering, ...given]);
    return () => subscription.callNow("unsubscribe", []);
  }

  status(...given: []): Promise<S> {
    return this.#remote.call("db.status", [this.#withNumbering, ...given]);
  }

  live<T>(query: () => Promise<T>): Live<T> {
    return createLive((listener) => this.subscribe(listener), query);
  }

  idle(...given: []): Promise<void> {
    return this.#remote.call("db.idle", given);
  }

  close(...given: [options?: Loose<{ everywhere?: boolean }>]): Promise<void> {
    return this.#remote.call("db.close", given);
  }

  [asyncDispose](): Promise<void> {
    return this.close();
  }
}
