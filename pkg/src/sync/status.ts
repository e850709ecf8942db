// What the wasm last showed of a connected store, as a `Live`. It is kept current with or without listeners.

import type { Shown } from "../host.js";
import type { Live } from "../types/unexported.js";
import type { LiveState } from "../types.js";
import type { SyncState } from "./types.js";

export class Status {
  latest: Shown | undefined;
  /** The latest number. A wiped store keeps showing its old one until it has a new one. */
  device: number | undefined;
  state: SyncState = { unsent: 0, lastContactAt: null, problem: null };
  #shown: LiveState<SyncState> = { value: this.state, error: undefined, loading: false };
  readonly #listeners = new Set<() => void>();

  readonly live: Live<SyncState> = {
    get: () => this.#shown,
    subscribe: (listener) => {
      const tell = (): void => {
        try {
          listener(this.#shown);
        } catch (error) {
          console.error(error);
        }
      };
      this.#listeners.add(tell);
      tell();
      return () => void this.#listeners.delete(tell);
    },
  };

  show(latest: Shown): void {
    const { unsent, lastContactAt, problem, device = this.device } = latest;
    const state = { unsent, lastContactAt, problem };
    // Listeners also hear of a new device number, so that a page which shows it can draw it again.
    const isSame = device === this.device && JSON.stringify(state) === JSON.stringify(this.state);
    this.latest = latest;
    this.device = device;
    // A read that was under way when the handle ended must not bring the value back.
    if (isSame || this.#shown.error) return;
    this.state = state;
    this.#publish({ value: state, error: undefined, loading: false });
  }

  end(error: unknown): void {
    this.#publish({ value: undefined, error, loading: false });
  }

  #publish(shown: LiveState<SyncState>): void {
    this.#shown = shown;
    for (const tell of [...this.#listeners]) if (this.#listeners.has(tell)) tell();
  }
}
