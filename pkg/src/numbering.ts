import { type BackupPort, backupPort } from "./backup-port.js";
import { ChainHandle, targetOfChain } from "./chain.js";
import { defaultCheck, defaultLink } from "./default-link.js";
import { CounterfoilError } from "./error.js";
import { StoreHandle } from "./handles.js";
import { inspectorPort, type NamedNumber } from "./inspector-port.js";
import type { OpenStore } from "./open-store.js";
import { targetOfQueue } from "./queue.js";
import type { Remote } from "./remote.js";
import type { Loose } from "./types/unexported.js";
import type {
  Chain,
  ChainOptions,
  Change,
  Counterfoil,
  Doc,
  Page,
  Sequence,
  SequenceOptions,
  Series,
  SeriesOptions,
  Status,
} from "./types.js";

export class NumberingStoreHandle extends StoreHandle<Change, Status> implements Counterfoil {
  readonly #remote: Remote;

  constructor(store: OpenStore, id: string) {
    super(store, id, { withNumbering: true });
    this.#remote = store.remote;
  }

  get [backupPort](): BackupPort {
    return { remote: this.#remote, CounterfoilError };
  }

  haltNumbering(...given: [options: { reason: string }]): Promise<void> {
    return this.#remote.call("db.haltNumbering", given);
  }

  resumeNumbering(...given: [options: { reason: string }]): Promise<void> {
    return this.#remote.call("db.resumeNumbering", given);
  }

  sequence<const F extends string>(
    ...given: [name: string, options?: Loose<SequenceOptions<F>>]
  ): Sequence<F> {
    return new SequenceHandle(this.#remote.create("db.sequence", given));
  }

  series<D, const F extends string>(
    ...given: [name: string, options?: Loose<SeriesOptions<F>>]
  ): Series<D, F> {
    const targetOf = (queue: object) => targetOfQueue(queue, this.#remote);
    const chainOf = (chain: object) => targetOfChain(chain, this.#remote);
    return new SeriesHandle<D, F>(this.#remote.create("db.series", [targetOf, chainOf, ...given]));
  }

  chain<V, D>(...given: [name: string, options?: Loose<ChainOptions<V, D>>]): Chain<V, D> {
    const targetOf = (queue: object) => targetOfQueue(queue, this.#remote);
    return new ChainHandle(this.#remote.create("db.chain", [targetOf, defaultLink, defaultCheck, ...given]));
  }
}

class SequenceHandle<F extends string> implements Sequence<F> {
  readonly #remote: Remote;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  get [Symbol.toStringTag](): string {
    return "Sequence";
  }

  next(...given: Parameters<Sequence<F>["next"]>): ReturnType<Sequence<F>["next"]> {
    return this.#remote.call("sequence.next", given);
  }

  reserve(...given: Parameters<Sequence<F>["reserve"]>): ReturnType<Sequence<F>["reserve"]> {
    return this.#remote.call("sequence.reserve", given);
  }

  last(...given: Parameters<Sequence<F>["last"]>): ReturnType<Sequence<F>["last"]> {
    return this.#remote.call("sequence.last", given);
  }

  advance(...given: Parameters<Sequence<F>["advance"]>): ReturnType<Sequence<F>["advance"]> {
    return this.#remote.call("sequence.advance", given);
  }

  counters(...given: Parameters<Sequence<F>["counters"]>): ReturnType<Sequence<F>["counters"]> {
    return this.#remote.call("sequence.counters", given);
  }
}

class SeriesHandle<D, F extends string> implements Series<D, F> {
  readonly #remote: Remote;

  constructor(remote: Remote) {
    this.#remote = remote;
  }

  get [Symbol.toStringTag](): string {
    return "Series";
  }

  issueClosing(...given: unknown[]): ReturnType<Series<D, F>["issueClosing"]> {
    const seriesOf = (series: object) =>
      #remote in series ? series.#remote.duplicateTargetFor(this.#remote) : undefined;
    return this.#remote.call("series.issueClosing", [seriesOf, ...given]);
  }

  issue(...given: Parameters<Series<D, F>["issue"]>): ReturnType<Series<D, F>["issue"]> {
    return this.#remote.call("series.issue", given);
  }

  peek(...given: Parameters<Series<D, F>["peek"]>): ReturnType<Series<D, F>["peek"]> {
    return this.#remote.call("series.peek", given);
  }

  find(...given: Parameters<Series<D, F>["find"]>): ReturnType<Series<D, F>["find"]> {
    return this.#remote.call("series.find", given);
  }

  list(...given: Parameters<Series<D, F>["list"]>): ReturnType<Series<D, F>["list"]> {
    return this.#remote.call("series.list", given);
  }

  void(...given: Parameters<Series<D, F>["void"]>): ReturnType<Series<D, F>["void"]> {
    return this.#remote.call("series.void", given);
  }

  async *iterate(...given: Parameters<Series<D, F>["iterate"]>): ReturnType<Series<D, F>["iterate"]> {
    let after: string | null = null;
    do {
      const page: Page<Doc<D, F>> = await this.#remote.call("series.iterate", [after, ...given]);
      after = page.next;
      yield* page.items;
    } while (after !== null);
  }

  summary(...given: Parameters<Series<D, F>["summary"]>): ReturnType<Series<D, F>["summary"]> {
    return this.#remote.call("series.summary", given);
  }

  amend(...given: Parameters<Series<D, F>["amend"]>): ReturnType<Series<D, F>["amend"]> {
    return this.#remote.call("series.amend", given);
  }

  erase(...given: Parameters<Series<D, F>["erase"]>): ReturnType<Series<D, F>["erase"]> {
    return this.#remote.call("series.erase", given);
  }

  seal(...given: Parameters<Series<D, F>["seal"]>): ReturnType<Series<D, F>["seal"]> {
    return this.#remote.call("series.seal", given);
  }

  unseal(...given: Parameters<Series<D, F>["unseal"]>): ReturnType<Series<D, F>["unseal"]> {
    return this.#remote.call("series.unseal", given);
  }

  sealedThrough(
    ...given: Parameters<Series<D, F>["sealedThrough"]>
  ): ReturnType<Series<D, F>["sealedThrough"]> {
    return this.#remote.call("series.sealedThrough", given);
  }

  advance(...given: Parameters<Series<D, F>["advance"]>): ReturnType<Series<D, F>["advance"]> {
    return this.#remote.call("series.advance", given);
  }

  import(...given: Parameters<Series<D, F>["import"]>): ReturnType<Series<D, F>["import"]> {
    return this.#remote.call("series.import", given);
  }

  prune(...given: Parameters<Series<D, F>["prune"]>): ReturnType<Series<D, F>["prune"]> {
    return this.#remote.call("series.prune", given);
  }

  counters(...given: Parameters<Series<D, F>["counters"]>): ReturnType<Series<D, F>["counters"]> {
    return this.#remote.call("series.counters", given);
  }

  [inspectorPort](which: string | { ref: string }): Promise<NamedNumber[]> {
    return this.#remote.call("series.numbersNamed", [which]);
  }

  audit(...given: Parameters<Series<D, F>["audit"]>): ReturnType<Series<D, F>["audit"]> {
    return this.#remote.call("series.audit", given);
  }

  grant(...given: Parameters<Series<D, F>["grant"]>): ReturnType<Series<D, F>["grant"]> {
    return this.#remote.call("series.grant", given);
  }

  remaining(...given: Parameters<Series<D, F>["remaining"]>): ReturnType<Series<D, F>["remaining"]> {
    return this.#remote.call("series.remaining", given);
  }

  refill(...given: Parameters<Series<D, F>["refill"]>): ReturnType<Series<D, F>["refill"]> {
    return this.#remote.call("series.refill", given);
  }
}
