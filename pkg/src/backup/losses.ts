// The records that a backup with `allowLost` has left out.

import { describe, type Key, type Records } from "./records.js";

export class Losses {
  /** Each record's description, by its key as JSON. */
  readonly #descriptions = new Map<string, string>();

  add(key: Key, body?: Uint8Array): void {
    this.#descriptions.set(JSON.stringify(key), describe(key, body));
  }

  /**
   * Takes these records off the list, since a lost record that is rewritten or deleted during the backup
   * is no longer lost.
   */
  forget(records: Records): void {
    for (let index = 0; index < records.length && this.#descriptions.size > 0; index += 2) {
      this.#descriptions.delete(JSON.stringify(records[index]));
    }
  }

  /** A job that has lost several records is named once. */
  list(): string[] | undefined {
    return this.#descriptions.size > 0 ? [...new Set(this.#descriptions.values())] : undefined;
  }
}
