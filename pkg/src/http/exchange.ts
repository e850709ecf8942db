// One request, and its whole answer, within a time limit.

import type { Claim, Job } from "../types.js";
import { type Answer, addressOf } from "./answer.js";
import { invalid } from "./invalid.js";

export interface Outgoing {
  request: Request;
  headers: Headers;
  body: Uint8Array<ArrayBuffer> | null;
  /** The time that a slow network needs for the body. */
  bodyMs: number;
}

const KEY_HEADER = "Idempotency-Key";
const ANSWER_MS = 30_000;
/**
 * A job that timed out gets a longer timeout, up to this multiple, so that a slow server can still
 * accept it.
 */
const MOST_PATIENCE = 4;
/** 80 kbit/s, a poor mobile connection. */
const SLOWEST_BYTES_PER_MS = 10;

export async function prepare(request: Request, { uid }: Job): Promise<Outgoing> {
  if (typeof request?.method !== "string") {
    throw invalid("options.request must give a Request, and leave it to sender to fetch that.");
  }
  if (request.mode === "no-cors") {
    throw invalid('sender refuses the mode "no-cors", which drops the Idempotency-Key and hides the answer.');
  }
  const headers = new Headers(request.headers);
  if (!headers.has(KEY_HEADER)) headers.set(KEY_HEADER, `"${uid}"`);
  // Read the body into memory, because Safari is reported to send a File from IndexedDB as an empty body
  // (WebKit bug 319985). Pass it on as a Uint8Array, because Capacitor's fetch sends an ArrayBuffer as "{}".
  const body = ["GET", "HEAD"].includes(request.method) ? null : new Uint8Array(await request.arrayBuffer());
  return { request, headers, body, bodyMs: Math.floor((body?.byteLength ?? 0) / SLOWEST_BYTES_PER_MS) };
}

export async function exchange<P, R>(outgoing: Outgoing, job: Claim<P, R>): Promise<Answer> {
  const { request, headers, body, bodyMs } = outgoing;
  // Combine the signals by hand, because the oldest supported browsers lack AbortSignal.any.
  const aborter = new AbortController();
  const signals = [job.signal, request.signal];
  const passOn = (): void => aborter.abort(signals.find(({ aborted }) => aborted)?.reason);
  for (const signal of signals) {
    if (signal.aborted) passOn();
    signal.addEventListener("abort", passOn);
  }
  const patience = job.lastError?.name === "TimeoutError" ? Math.min(job.failures + 1, MOST_PATIENCE) : 1;
  const limitMs = ANSWER_MS * patience + bodyMs;
  const message = `${addressOf(request.url)} did not answer within ${Math.round(limitMs / 1_000)} s.`;
  const timer = setTimeout(() => aborter.abort(new DOMException(message, "TimeoutError")), limitMs);
  try {
    // The request cannot be passed to fetch once its body has been read, so its settings are copied one
    // by one.
    const { method, mode, credentials, cache, redirect, referrer, referrerPolicy, integrity, keepalive } =
      request;
    const settings = {
      method,
      mode,
      credentials,
      cache,
      redirect,
      referrer,
      referrerPolicy,
      integrity,
      keepalive,
    };
    const response = await fetch(request.url, { ...settings, headers, body, signal: aborter.signal });
    return { response, text: await response.clone().text() };
  } catch (cause) {
    throw aborter.signal.aborted ? aborter.signal.reason : unanswered(request.url, cause);
  } finally {
    clearTimeout(timer);
    for (const signal of signals) signal.removeEventListener("abort", passOn);
  }
}

/**
 * The error for a request that got no answer. It may hint at CORS, because a browser gives the same
 * error for a refused preflight as for a lost network.
 */
function unanswered(url: string, cause: unknown): Error {
  const isCrossOrigin = new URL(url).origin !== globalThis.location?.origin;
  const hint =
    isCrossOrigin && globalThis.navigator?.onLine !== false
      ? ` If that server is up, the likely cause is CORS: its answer to the preflight must list ${KEY_HEADER} in Access-Control-Allow-Headers.`
      : "";
  return new Error(`No whole answer came from ${addressOf(url)} (${String(cause)}).${hint}`, { cause });
}
