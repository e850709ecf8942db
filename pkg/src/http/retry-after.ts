/** An answer of "now" must not make a tight loop of requests. */
const SHORTEST_MS = 1_000;
const LONGEST_MS = 3_600_000;

/** How long the server asks to be left alone, or undefined if it does not say so readably. */
export function retryAfterMs(headers: Headers): number | undefined {
  const asked = headers.get("Retry-After") ?? "";
  // Measure a date against the server's Date header, because the device's clock may differ from the
  // server's.
  const waitMs = /^[\d.]+(,|$)/.test(asked)
    ? Number.parseFloat(asked) * 1_000
    : timeOf(asked) - timeOf(headers.get("Date") ?? "");
  return Number.isNaN(waitMs) ? undefined : Math.min(Math.max(waitMs, SHORTEST_MS), LONGEST_MS);
}

/**
 * Parses an HTTP date. Every form has a time of day. The oldest form names no zone, but also means GMT.
 */
function timeOf(date: string): number {
  if (!date.includes(":")) return Number.NaN;
  return Date.parse(/:\d\d \d{4}$/.test(date) ? `${date} GMT` : date);
}
