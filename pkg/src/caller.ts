// The promises of calls into the wasm. src/api/binding/driver.rs settles each one, unless the wasm
// crashes, when the `Driver` settles those that are left.

export type Reply = (value: unknown) => void;

/**
 * The calls that have not settled. An array with reused slots, because a Set would noticeably slow a
 * cached `next`.
 */
export class PendingCalls {
  readonly #places: (Caller | undefined)[] = [];
  readonly #freePlaces: number[] = [];

  add(caller: Caller): number {
    const place = this.#freePlaces.pop() ?? this.#places.length;
    this.#places[place] = caller;
    return place;
  }

  remove(caller: Caller, place: number): void {
    if (this.#places[place] !== caller) return;
    this.#places[place] = undefined;
    this.#freePlaces.push(place);
  }

  callers(): Caller[] {
    return this.#places.filter((caller) => caller !== undefined);
  }
}

/** A caller is among the pending calls until it has been settled. */
export class Caller {
  readonly method: string;
  readonly #resolve: Reply;
  readonly #reject: Reply;
  readonly #pending: PendingCalls;
  readonly #place: number;

  constructor(pending: PendingCalls, method: string, resolve: Reply, reject: Reply) {
    this.method = method;
    this.#resolve = resolve;
    this.#reject = reject;
    this.#pending = pending;
    this.#place = pending.add(this);
  }

  settle(isFulfilled: boolean, value: unknown): void {
    if (isFulfilled) this.#resolve(value);
    else this.#reject(value);
    this.#pending.remove(this, this.#place);
  }
}
