// The handles that users get. Each keeps its side of the wasm private, so that nothing shows but
// the documented API. Each has a `Symbol.toStringTag`, which keeps Vue from wrapping it in a proxy
// that has none of its private fields.

import { asyncDispose } from "./dispose.js";
import { type ConnectPort, connectPort, type Host } from "./host.js";
import { createLive } from "./live.js";
import { Loader, type Source } from "./loader.js";
import { type MakeHandle, type OpenStore, openStore } from "./open-store.js";
import { QueueHandle } from "./queue.js";
import type { Remote } from "./remote.js";
import type { Live, Loose } from "./types/unexported.js";
import type { Queue, QueueOptions } from "./types.js";

interface Api<Store> {
  open(name: string, options?: object): Promise<Store>;
  destroy(name: string, options?: object): Promise<void>;
}

export function createApi<Store>(source: Source, makeHandle: MakeHandle<Store>, host: Host = {}): Api<Store> {
  const loader = new Loader(source);
  const open: Api<Store>["open"] = async (...given) => (await openStore(loader, given, makeHandle, host))[0];
  const connect: ConnectPort<Store> = (given, office) =>
    openStore(loader, given, makeHandle, { ...host, office });
  return {
    open: Object.defineProperty(open, connectPort, { value: connect }),
    async destroy(...given) {
      const driver = await loader.start();
      return driver.call(driver.root, "destroy", given);
    },
  };
}

/** What a store has in every entry. `C` and `S` are that entry's `Change` and `Status`. */
export class StoreHandle<C extends object, S> {
  readonly #store: OpenStore;
  readonly #remote: Remote;
  readonly #id: string;
  readonly #withNumbering: boolean;

  constructor(store: OpenStore, id: string, { withNumbering }: { withNumbering: boolean }) {
    this.#store = store;
    this.#remote = store.remote;
    this.#id = id;
    this.#withNumbering = withNumbering;
  }

  get [Symbol.toStringTag](): string {
    return "Counterfoil";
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
    return this.#listen("db.subscribe", given);
  }

  status(...given: []): Promise<S> {
    return this.#remote.call("db.status", [this.#withNumbering, ...given]);
  }

  live<T>(query: () => Promise<T>): Live<T> {
    return createLive((listener) => this.#follow(listener), query);
  }

  idle(...given: []): Promise<void> {
    return this.#remote.call("db.idle", given);
  }

  close(...given: [options?: Loose<{ everywhere?: boolean }>]): Promise<void> {
    return this.#store.close(given);
  }

  [asyncDispose](): Promise<void> {
    return this.close();
  }

  /** A connected store's live query runs again on the successor of a wiped store, and does not end. */
  #follow(listener: (event: object) => void): () => void {
    const hear = (event: object): void => {
      if (!("error" in event && this.#store.willOutlive(event.error))) listener(event);
    };
    return this.#listen("db.follow", [hear], () => listener({}));
  }

  #listen(method: string, given: [listener: (event: C) => void], resume?: () => void): () => void {
    const subscription = this.#remote.create(method, [this.#withNumbering, ...given]);
    const [listener] = given;
    const unfollow = subscription.follow({ resume, end: (error) => listener({ type: "error", error } as C) });
    return () => {
      unfollow();
      subscription.callNow("unsubscribe", []);
    };
  }
}
