const DAY_MS = 86_400_000;
/** A Date can hold only the first moment of this day. */
const LAST_DAY = 100_000_000;
const TIME_OF_DAY = /^T([01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{3}Z$/;

/** Nearly all dates in a request are the same day, and a Date is slow to parse and print. */
let latest: { date: unknown; day: number | undefined } = { date: undefined, day: undefined };

/** Gives a "YYYY-MM-DD" as days since 1970, or undefined if it is no such day. */
export function dayNumber(date: unknown): number | undefined {
  if (typeof date !== "string" || date.length > "+275760-09-13".length) return undefined;
  if (date !== latest.date) {
    const text = `${date}T00:00:00.000Z`;
    const midnight = new Date(text);
    latest = { date, day: midnight.toJSON() === text ? midnight.getTime() / DAY_MS : undefined };
  }
  return latest.day;
}

/** Whether `value` is a time in the form that `toISOString` prints. */
export function isIsoTime(value: unknown): boolean {
  if (typeof value !== "string") return false;
  const end = -"T00:00:00.000Z".length;
  const [day, time] = [dayNumber(value.slice(0, end)), value.slice(end)];
  return day !== undefined && TIME_OF_DAY.test(time) && (day < LAST_DAY || time === "T00:00:00.000Z");
}
