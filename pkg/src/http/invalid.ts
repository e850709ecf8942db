import { CounterfoilError } from "../error.js";

export function invalid(message: string): CounterfoilError {
  return new CounterfoilError("INVALID_ARGUMENT", message);
}
