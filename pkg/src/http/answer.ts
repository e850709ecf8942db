// What a server's answer says about a job, where the app's `judge` does not decide.

import { retryAfterMs } from "./retry-after.js";
import type { Verdict } from "./verdict.js";

export interface Answer {
  /** The body is still unread. */
  response: Response;
  text: string;
}

/**
 * The statuses that refuse the job itself, and so make it dead. Any other refusal may come from a
 * deploy, a proxy or a stale token.
 */
const FINAL_REFUSALS = [400, 410, 413, 415, 422];
/** The pause after a 429 that names no time. */
const RATE_LIMIT_MS = 5_000;
const HTML_START = /^\s*(<\?xml[^>]*>\s*)?<(!doctype\s+html|!--|html|head|body|meta|title|script|h1)/i;
const WHOLE_PAGE = /<(!doctype\s+html|html[\s>])/i;

export function defaultVerdict(answer: Answer): Verdict {
  const { status, ok } = answer.response;
  if (status === 401) return "signedOut";
  if (doubtOf(answer)) return "retry";
  if (ok) return "done";
  return FINAL_REFUSALS.includes(status) ? "dead" : "retry";
}

/** The message for `lastError`. */
export function describe(answer: Answer): string {
  const { status, type } = answer.response;
  if (type === "opaqueredirect") return "The server answered with a redirect, which was not followed.";
  return `The server answered ${status}${doubtOf(answer) ?? ""}.`;
}

export function askedPauseMs({ response: { status, headers } }: Answer): number | undefined {
  if (status === 429) return retryAfterMs(headers) ?? RATE_LIMIT_MS;
  return status === 503 ? retryAfterMs(headers) : undefined;
}

export function resultOf({ text }: Answer): unknown {
  const json = jsonOf(text);
  return json !== undefined || text.trim() === "" ? json : text;
}

/** An address without its query, which may hold a secret that does not belong in a stored error. */
export function addressOf(url: string): string {
  return url.split(/[?#]/)[0];
}

/** If the status cannot be trusted, gives the reason, worded to follow "The server answered 200". */
function doubtOf({ response, text }: Answer): string | undefined {
  // A 301, 302 or 303 redirect drops the request's body, and fetch does not tell those from a 307, which
  // keeps it. A 201 is still trusted, because only a request with its body can have created something.
  if (response.redirected && response.status !== 201) {
    return ` after a redirect to ${addressOf(response.url)}, which may have dropped the request's body`;
  }
  if (!response.ok) return undefined;
  const json = jsonOf(text);
  if (json !== undefined) return reportsError(json) ? ", but its body reports an error" : undefined;
  // WebKit passes a body that was cut off as whole, and the missing part may have reported an error.
  if (text.trimStart().startsWith("{") && !text.trimEnd().endsWith("}")) return ", but its JSON is cut off";
  if (!isWebPage({ response, text })) return undefined;
  return (
    " in HTML, as a Wi-Fi portal or a sign-in page does. If this is how your server accepts a job," +
    ' have it answer with JSON, 201 or 204, or give "done" from judge'
  );
}

/**
 * Whether the answer is a web page. Wi-Fi portals answer 200, so with that status any HTML counts. With
 * another status only a whole page does, and never with 201.
 */
function isWebPage({ response: { status, headers }, text }: Answer): boolean {
  if (status !== 200) return status !== 201 && HTML_START.test(text) && WHOLE_PAGE.test(text);
  // PHP labels even an empty body as HTML.
  const isLabelledHtml = /html/i.test(headers.get("Content-Type") ?? "") && text.trim() !== "";
  return isLabelledHtml || HTML_START.test(text);
}

/** GraphQL, JSON-RPC and many other servers refuse a request inside a 200. */
function reportsError(json: unknown): boolean {
  const { error, errors, ok, success } = Object(json);
  const isFilled = (value: unknown): boolean =>
    Boolean(value) && (typeof value !== "object" || Object.keys(value as object).length > 0);
  return isFilled(error) || isFilled(errors) || ok === false || success === false;
}

/** Undefined for a text that is not JSON. */
function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
