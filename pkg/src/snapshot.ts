/** Deep enough for the arguments, their options, and an option such as `ranges` or `by`. */
const DEPTH = 4;

/**
 * Copies arguments that must be given again after a crash, since the app may reuse and change its
 * options meanwhile. Handles, signals and other instances of classes are kept as they are.
 */
export function snapshot<T>(value: T, depth: number = DEPTH): T {
  if (depth === 0 || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => snapshot(item, depth - 1)) as T;
  if (!isPlain(value)) return value;
  const copyField = ([name, field]: [string, unknown]) => [
    name,
    typeof field === "function" ? field.bind(value) : snapshot(field, depth - 1),
  ];
  return Object.fromEntries(Object.entries(value).map(copyField));
}

function isPlain(object: object): boolean {
  const prototype = Object.getPrototypeOf(object);
  return prototype === null || prototype === Object.prototype;
}
