// A method that ignored `{ tx }` would write outside the caller's transaction, and say nothing.

import { CounterfoilError } from "./error.js";

/**
 * Makes each method of `methods` refuse options that come after its last parameter. It goes by the
 * method's `length`, so no parameter may have a default value. Methods named in `atOnce` give no
 * promise, so they throw.
 */
export function refuseExtraOptions<T extends object>(methods: T, atOnce: (keyof T)[] = []): T {
  for (const [name, { value: method }] of Object.entries(Object.getOwnPropertyDescriptors(methods))) {
    if (name === "constructor" || typeof method !== "function") continue;
    const count = method.length;
    const apply = (_: unknown, self: unknown, given: unknown[]): unknown => {
      const error = given.length > count ? refusal(name, count, given) : undefined;
      if (error === undefined) return Reflect.apply(method, self, given);
      if (atOnce.includes(name as keyof T)) throw error;
      return Promise.reject(error);
    };
    Reflect.set(methods, name, new Proxy(method, { apply }));
  }
  return methods;
}

function refusal(name: string, count: number, given: unknown[]): CounterfoilError | undefined {
  const field = given
    .slice(count)
    .map(firstOption)
    .find((found) => found !== undefined);
  if (field === undefined) return undefined;
  const takes = ["no arguments", "one argument"][count] ?? `${count} arguments`;
  const message = `${name} takes ${takes}, so it cannot use the option ${JSON.stringify(field.slice(0, 80))}.`;
  return new CounterfoilError("INVALID_ARGUMENT", message);
}

/**
 * The first field of a plain object, of any realm. Nothing else counts as options, because a method
 * that serves as a callback is also given events, indexes and arrays.
 */
function firstOption(value: unknown): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  try {
    const prototype = Object.getPrototypeOf(value);
    const isPlain = prototype === null || Object.getPrototypeOf(prototype) === null;
    return isPlain ? Object.keys(value)[0] : undefined;
  } catch {
    return undefined; // A revoked proxy.
  }
}
