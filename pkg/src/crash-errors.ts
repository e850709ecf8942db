// The errors that tell of a crash of the wasm. `cause` is what was thrown inside it.

import { CounterfoilError } from "./error.js";
import type { ErrorCode } from "./types.js";

function crashError(code: ErrorCode, consequence: string, cause: unknown): CounterfoilError {
  const message = `Counterfoil's WebAssembly crashed (${String(cause)}), ${consequence}`;
  return new CounterfoilError(code, message, { cause });
}

/** Nothing that the instance knew can be trusted, so any call under way may have written. */
export function callInDoubt(cause: unknown): CounterfoilError {
  const error = crashError("STORAGE", "and this call may have committed.", cause);
  error.mayHaveCommitted = true;
  return error;
}

export function callNotMade(cause: unknown): CounterfoilError {
  return crashError("STORAGE", "so this call did nothing. Try again.", cause);
}

export function claimLost(cause: unknown): CounterfoilError {
  return crashError("CLAIM_LOST", "which ended this claim.", cause);
}

export function restarted(cause: unknown): CounterfoilError {
  return crashError("STORAGE", "and has been started again.", cause);
}

export function openFailed(cause: unknown): CounterfoilError {
  return crashError("CLOSED", "before this handle had opened. Call open again.", cause);
}

export function keepsCrashing(cause: unknown): CounterfoilError {
  return crashError(
    "CLOSED",
    "and could not be kept running, so this handle has ended. Reload the page.",
    cause,
  );
}
