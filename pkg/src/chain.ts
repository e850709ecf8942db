import type { Target } from "../generated/full/counterfoil.js";
import type { Remote } from "./remote.js";
import type { Chain } from "./types.js";

const remotes: WeakMap<object, Remote> = new WeakMap();

/** Gives the wasm `Target` of a chain's handle, so that `db.series` can read its `chain` option. */
export function targetOfChain(handle: object, receiver: Remote): Target | undefined {
  return remotes.get(handle)?.duplicateTargetFor(receiver);
}

export class ChainHandle<V, D> implements Chain<V, D> {
  readonly #remote: Remote;

  constructor(remote: Remote) {
    this.#remote = remote;
    remotes.set(this, remote);
  }

  get [Symbol.toStringTag](): string {
    return "Chain";
  }

  append(...given: Parameters<Chain<V, D>["append"]>): ReturnType<Chain<V, D>["append"]> {
    return this.#remote.call("chain.append", given);
  }

  head(...given: Parameters<Chain<V, D>["head"]>): ReturnType<Chain<V, D>["head"]> {
    return this.#remote.call("chain.head", given);
  }

  list(...given: Parameters<Chain<V, D>["list"]>): ReturnType<Chain<V, D>["list"]> {
    return this.#remote.call("chain.list", given);
  }

  seed(...given: Parameters<Chain<V, D>["seed"]>): ReturnType<Chain<V, D>["seed"]> {
    return this.#remote.call("chain.seed", given);
  }

  verify(...given: Parameters<Chain<V, D>["verify"]>): ReturnType<Chain<V, D>["verify"]> {
    return this.#remote.call("chain.verify", given);
  }
}
