export function describeKey(key: Record<string, string | number>): string {
  return (
    Object.entries(key)
      .map(([field, value]) => `${field}: ${value}`)
      .join(", ") || "–"
  );
}

export function describeSpan(from: number, to: number): string {
  return from === to ? `${from}` : `${from}–${to}`;
}

export function describeCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Writes a duration in the largest unit that divides it exactly, so that nothing is rounded. */
export function describeDuration(durationMs: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, min: 60_000, s: 1_000 });
  const [unit, unitMs] = units.find(([, unitMs]) => durationMs % unitMs === 0) ?? ["ms", 1];
  return `${durationMs / unitMs} ${unit}`;
}

export function describeEvent({ at, reason }: { at: Date; reason: string }): string {
  return `${at.toLocaleString()}: ${reason}`;
}

export function describeBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${units[power]}`;
}

/**
 * Writes any value as text. JSON would throw on cycles and big integers, and show a Map or a Blob as
 * `{}`. A text longer than `maxCharacters` is cut there and gets an ellipsis, which bounds the work on a
 * huge value.
 */
export function describe(value: unknown, maxCharacters: number, indent: string): string {
  let text = "";
  for (const piece of pieces(value, [], indent, maxCharacters)) {
    text += piece;
    if (text.length > maxCharacters) return `${text.slice(0, maxCharacters)}…`;
  }
  return text;
}

function* pieces(
  value: unknown,
  ancestors: unknown[],
  indent: string,
  maxCharacters: number,
): Generator<string> {
  const leaf = describeLeaf(typeof value === "string" ? value.slice(0, maxCharacters) : value);
  if (leaf !== null) yield leaf;
  else if (ancestors.includes(value)) yield "[circular]";
  else {
    const [opening, closing] = Array.isArray(value) ? ["[", "]"] : [`${collectionName(value)}{`, "}"];
    const path = [...ancestors, value];
    const newLine = (depth: number) => (indent ? `\n${indent.repeat(depth)}` : " ");
    let separator = "";
    yield opening;
    for (const member of members(value as object)) {
      yield separator + newLine(path.length);
      if ("key" in member) {
        yield* pieces(member.key, path, indent, maxCharacters);
        yield ": ";
      }
      yield* pieces(member.value, path, indent, maxCharacters);
      separator = ",";
    }
    yield (separator && newLine(ancestors.length)) + closing;
  }
}

function collectionName(value: unknown): string {
  return value instanceof Map || value instanceof Set ? `${value.constructor.name} ` : "";
}

function* members(value: object): Generator<{ key?: unknown; value: unknown }> {
  if (Array.isArray(value) || value instanceof Set) {
    for (const item of value) yield { value: item };
  } else {
    for (const [key, item] of value instanceof Map ? value : Object.entries(value))
      yield { key, value: item };
  }
}

function describeLeaf(value: unknown): string | null {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value !== "object" || value === null) return String(value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (value instanceof RegExp || value instanceof Error) return String(value);
  if (value instanceof Blob) {
    const name = value instanceof File ? `File ${JSON.stringify(value.name)}` : "Blob";
    return `${name} (${value.type || "no type"}, ${describeBytes(value.size)})`;
  }
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) {
    return `${value.constructor.name} (${describeBytes(value.byteLength)})`;
  }
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (["Number", "String", "Boolean", "BigInt"].includes(kind)) return describeLeaf(value.valueOf());
  return ["Object", "Array", "Map", "Set"].includes(kind) ? null : kind;
}
