// The link by which `counterfoil/backup`, which is a separate bundle, reaches the wasm behind a handle.

import type { CounterfoilError } from "./error.js";
import type { Remote } from "./remote.js";

/** Raise the number when the methods in src/api/backup.rs change, so that two releases never mix. */
export const backupPort = Symbol.for("counterfoil.backup.1");

export interface BackupPort {
  remote: Remote;
  /** The class that the handle's entry exports, which is the one that apps test with `instanceof`. */
  CounterfoilError: typeof CounterfoilError;
}
