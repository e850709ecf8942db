// Checks the arguments of `headOffice` and its methods.

import { CounterfoilError } from "../error.js";

export function check(holds: unknown, message: string): asserts holds {
  if (!holds) throw new CounterfoilError("INVALID_ARGUMENT", message);
}

/** A misspelt filter would otherwise list everything, and a misspelt `onEvent` would never run. */
export function checkOptions(name: string, options: unknown, known: string[]): void {
  check(
    typeof options === "object" && options !== null && !Array.isArray(options),
    `${name} must be an object.`,
  );
  for (const field of Object.keys(options)) {
    check(
      known.includes(field),
      `${name} has no option ${JSON.stringify(field)}. It has ${known.join(", ")}.`,
    );
  }
}

export function checkAccount(account: unknown): void {
  check(typeof account === "string" && account !== "", "account must be a text that is not empty.");
}

export function checkDevice(device: unknown): void {
  check(Number.isSafeInteger(device) && Number(device) >= 0, "device must be a device's number.");
}
