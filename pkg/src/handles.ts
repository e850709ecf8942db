// The handles that users get. Each keeps its side of the wasm private, so that nothing shows but
// the documented API.

import type { Target } from "../generated/counterfoil.js";
import { asyncDispose } from "./dispose.js";
import { Driver, type Remote } from "./driver.js";
import type { Wasm } from "./loader.js";
import { SequenceHandle, SeriesHandle } from "./numbering.js";
import { QueueHandle, targetOfQueue } from "./queue.js";
import type {
  Counterfoil,
  OpenOptions,
  Queue,
  QueueOptions,
  Sequence,
  SequenceOptions,
  Series,
  SeriesOptions,
  Status,
} from "./types.js";

interface Api {
  open(name: string, options?: OpenOptions): Promise<Counterfoil>;
  destroy(name: string, options?: Pick<OpenOptions, "connection">): Promise<void>;
}

export function createApi(load: () => Promise<Wasm>): Api {
  let root: Remote | undefined;
  async function loadRoot(): Promise<Remote> {
    const wasm = await load();
    root ??= new Driver(wasm).root();
    return root;
  }
  return {
    async open(...given) {
      const root = await loadRoot();
      const wrap = (target: Target, id: string): Counterfoil => new StoreHandle(root.adopt(target), id);
      return root.call("open", [wrap, ...given]);
    },
    async destroy(...given) {
      return (await loadRoot()).call("destroy", given);
    },
  };
}

class StoreHandle implements Counterfoil {
  readonly #remote: Remote;
  readonly #id: string;

  constructor(remote: Remote, id: string) {
    this.#remote = remote;
    this.#id = id;
  }

  get id(): string {
    return this.#id;
  }

  sequence<const F extends string>(...given: [name: string, options?: SequenceOptions<F>]): Sequence<F> {
    return new SequenceHandle(this.#remote.create("db.sequence", given));
  }

  series<D, const F extends string>(...given: [name: string, options?: SeriesOptions<F>]): Series<D, F> {
    return new SeriesHandle(this.#remote.create("db.series", [targetOfQueue, ...given]));
  }

  queue<P, R>(...given: [name: string, options?: QueueOptions]): Queue<P, R> {
    return new QueueHandle(this.#remote.create("db.queue", given));
  }

  transaction<T>(
    ...given: [body: (tx: IDBTransaction) => T | Promise<T>, options?: { timeoutMs?: number }]
  ): Promise<T> {
    return this.#remote.call("db.transaction", given);
  }

  subscribe(...given: Parameters<Counterfoil["subscribe"]>): () => void {
    const subscription = this.#remote.create("db.subscribe", given);
    return () => subscription.callNow("unsubscribe", []);
  }

  status(...given: []): Promise<Status> {
    return this.#remote.call("db.status", given);
  }

  close(...given: []): Promise<void> {
    return this.#remote.call("db.close", given);
  }

  [asyncDispose](): Promise<void> {
    return this.close();
  }
}
