// `counterfoil/http`. It works with a queue of any entry, and has no WebAssembly of its own.

import { CounterfoilError } from "../error.js";
import type { Claim, Handler, Job, Queue } from "../types.js";
import { retryAfterMs } from "./retry-after.js";

interface SenderOptions<P, R> {
  /** Builds the request, afresh for each attempt. */
  request(job: Job<P>): Request | Promise<Request>;
  /**
   * Reads a 2xx into the job's result. Throw if it is not your server's answer, as a Wi-Fi portal's is
   * not. Default: its JSON, or nothing if it is empty.
   */
  // biome-ignore lint/suspicious/noConfusingVoidType: it may only check the answer.
  accept?: ((response: Response, job: Claim<P, R>) => R | void | Promise<R | void>) | undefined;
  /** Called after a 401, once the queue is paused. Call `queue.resume()` after the next sign-in. */
  onSignedOut?: (() => unknown) | undefined;
}

const KEY_HEADER = "Idempotency-Key";
/** The 4xx answers that a later try may not get. 409 says that an earlier one is still running. */
const PASSING_REFUSALS = [408, 409, 425];
/** The pause after a 429 that names no time. */
const RATE_LIMIT_MS = 5_000;
/** The most characters of a refusal that are kept. */
const BODY_LENGTH = 65_536;

/**
 * A handler that sends each job under its signal, with its uid as a quoted Idempotency-Key unless the
 * request has one. 401 pauses the queue and spends nothing. 429 and 503 pause it for their Retry-After,
 * by the server's clock and for an hour at most. 408, 409, 425, other 5xx and no answer are retried.
 * Other 4xx make the job dead, with `{ status, body }` as its `details`.
 */
export function sender<P = unknown, R = unknown>(
  queue: Queue<P, R>,
  options: SenderOptions<P, R>,
): Handler<P, R> {
  checkArguments(queue, options);
  return async (job) => {
    if (Array.isArray(job))
      throw invalid("sender sends one job at a time. Give it to work, not to workBatches.");
    const response = await send(await options.request(job), job);
    const { status } = response;
    if (response.ok) return options.accept ? options.accept(response, job) : readJson<R>(response);

    const failure = new Error(`The server answered ${status}.`);
    if (isRefusal(status)) {
      const body = (await response.text()).slice(0, BODY_LENGTH);
      return job.fail(failure, { retry: false, details: { status, body } });
    }
    // An unread body would hold its connection.
    response.body?.cancel().catch(() => {});
    if (status === 401) {
      await queue.pause();
      return job.release().finally(() => void options.onSignedOut?.());
    }
    const forMs = pauseMs(response);
    if (forMs === undefined) throw failure;
    await queue.pause({ forMs });
    return job.release();
  };
}

function send<P, R>(request: Request, job: Claim<P, R>): Promise<Response> {
  if (typeof request?.method !== "string") {
    throw invalid("options.request must give a Request, and leave it to sender to fetch that.");
  }
  const headers = new Headers(request.headers);
  if (!headers.has(KEY_HEADER)) headers.set(KEY_HEADER, `"${job.uid}"`);
  // AbortSignal.any is newer than the oldest browsers that are supported.
  const either = new AbortController();
  for (const signal of [job.signal, request.signal]) {
    if (signal.aborted) either.abort(signal.reason);
    signal.addEventListener("abort", () => either.abort(signal.reason));
  }
  // Giving fetch any option resets the request's referrer and its policy.
  const { referrer, referrerPolicy } = request;
  return fetch(request, { headers, signal: either.signal, referrer, referrerPolicy });
}

async function readJson<R>(response: Response): Promise<R | undefined> {
  const text = await response.text();
  // A blank page at the end of a redirect, such as a sign-in's, does not show that the job arrived.
  if (text.trim() === "" && !response.redirected) return undefined;
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`The answer ${response.status} is not JSON, so it may not be your server's.`, { cause });
  }
}

/** Whether the same request would only get the same answer again. */
function isRefusal(status: number): boolean {
  return status >= 400 && status < 500 && ![401, 429, ...PASSING_REFUSALS].includes(status);
}

function pauseMs({ status, headers }: Response): number | undefined {
  if (status === 429) return retryAfterMs(headers) ?? RATE_LIMIT_MS;
  return status === 503 ? retryAfterMs(headers) : undefined;
}

function checkArguments<P, R>(queue: Queue<P, R>, options: SenderOptions<P, R>): void {
  if (typeof queue?.pause !== "function") throw invalid("queue must be a queue, from db.queue(name).");
  if (typeof options?.request !== "function") throw invalid("options.request must be a function.");
  for (const [name, value] of Object.entries(options)) {
    if (!["request", "accept", "onSignedOut"].includes(name)) {
      throw invalid(`options has the unknown field "${name}". It takes request, accept, onSignedOut.`);
    }
    if (value != null && typeof value !== "function") throw invalid(`options.${name} must be a function.`);
  }
}

function invalid(message: string): CounterfoilError {
  return new CounterfoilError("INVALID_ARGUMENT", message);
}
