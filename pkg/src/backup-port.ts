// How `counterfoil/backup`, which is bundled apart, reaches the wasm behind a handle.

import type { CounterfoilError } from "./error.js";
import type { Remote } from "./remote.js";

/** The number changes with the methods of src/api/backup.rs, so that entries of two releases never mix. */
export const backupPort = Symbol.for("counterfoil.backup.1");

export interface BackupPort {
  remote: Remote;
  /** The class that the handle's entry exports, which is the one that apps test with `instanceof`. */
  CounterfoilError: typeof CounterfoilError;
}
