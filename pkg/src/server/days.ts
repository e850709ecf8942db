const DAY_MS = 86_400_000;

/** Whether `value` is a time exactly as `toISOString` prints it. */
export function isIsoTime(value: unknown): value is string {
  return typeof value === "string" && value.length <= 27 && new Date(value).toJSON() === value;
}

/** Gives a "YYYY-MM-DD" as days since 1970, or undefined if it is no such day. */
export function dayNumber(date: unknown): number | undefined {
  const midnight = typeof date === "string" && `${date}T00:00:00.000Z`;
  return isIsoTime(midnight) ? Date.parse(midnight) / DAY_MS : undefined;
}
