// `counterfoil/http`. It works with a queue from any other entry, and has no WebAssembly of its own.

import { type SenderPort, senderPort } from "../sender-port.js";
import type { Claim, Handler, Job, Queue } from "../types.js";
import { type Answer, askedPauseMs, defaultVerdict, describe, resultOf } from "./answer.js";
import { exchange, prepare } from "./exchange.js";
import { invalid } from "./invalid.js";
import { VERDICTS, type Verdict } from "./verdict.js";

export type { Verdict };

export interface SenderOptions<P = unknown, R = unknown> {
  /** Builds the request, afresh for each attempt. */
  request(job: Job<P>): Request | Promise<Request>;
  /**
   * Sees every answer first, and may read its body. Return undefined to get the default verdict. If this
   * returns "done", `accept` is not called.
   */
  judge?:
    | ((response: Response, job: Claim<P, R>) => Verdict | undefined | Promise<Verdict | undefined>)
    | undefined;
  /**
   * Reads an answer that counts as delivered into the job's result. Throw if it is not your server's.
   * Default: its JSON, or else its text, or nothing if it is empty.
   */
  // biome-ignore lint/suspicious/noConfusingVoidType: it may only check the answer.
  accept?: ((response: Response, job: Claim<P, R>) => R | void | Promise<R | void>) | undefined;
  /**
   * Called after each 401 that leaves the queue paused. Call `queue.resume()` after a sign-in to send
   * again at once.
   */
  onSignedOut?: (() => unknown) | undefined;
}

const OPTION_NAMES = ["request", "judge", "accept", "onSignedOut"];
/** The most characters of an answer that are kept in `lastError.details`. */
const BODY_LENGTH = 65_536;

/**
 * A handler that sends each job, with its uid as a quoted Idempotency-Key unless the request has one.
 * - A 2xx completes the job, unless it follows a redirect, is a web page or reports an error in its JSON.
 * - 400, 410, 413, 415 and 422 make the job dead, with `{ status, body }` as its `details`.
 * - 401 pauses the queue until a job that is tried now and then gets through.
 * - 429, and 503 with a Retry-After, pause it for that time.
 * - Anything else, and no answer within 30 seconds, is retried, whatever the queue's `maxAttempts`.
 */
export function sender<P = unknown, R = unknown>(
  queue: Queue<P, R>,
  options: SenderOptions<P, R>,
): Handler<P, R> {
  checkArguments(queue, options);
  return async (job) => {
    const port = portOf(job);
    // Count as sending already, because building the request may itself need the network, as to renew a
    // token.
    port.noteSending(0);
    const outgoing = await prepare(await options.request(job), job);
    port.noteSending(outgoing.bodyMs);
    const answer = await exchange(outgoing, job);

    const judged = await judge(options, answer, job);
    if (judged === "done") return undefined;
    const verdict = judged ?? defaultVerdict(answer);
    if (verdict === "done")
      return options.accept ? options.accept(answer.response, job) : (resultOf(answer) as R);

    const error = new Error(describe(answer));
    const details = { status: answer.response.status, body: answer.text.slice(0, BODY_LENGTH) };
    if (verdict === "signedOut") {
      await port.pauseQueue(error, { details });
      // Check that the queue did pause. It does not if the request began before the latest sign-in.
      if (options.onSignedOut && (await queue.health()).paused?.cause === "signedOut")
        void options.onSignedOut();
      return undefined;
    }
    const forMs = verdict === "retry" ? askedPauseMs(answer) : undefined;
    if (forMs !== undefined) return port.pauseQueue(error, { details, forMs });
    return job.fail(error, { details, retry: verdict === "retry" });
  };
}

async function judge<P, R>(
  options: SenderOptions<P, R>,
  { response }: Answer,
  job: Claim<P, R>,
): Promise<Verdict | undefined> {
  const verdict = (await options.judge?.(response.clone(), job)) ?? undefined;
  if (verdict === undefined || VERDICTS.includes(verdict)) return verdict;
  throw invalid(
    `options.judge must give undefined or one of ${VERDICTS.join(", ")}, not ${String(verdict)}.`,
  );
}

function portOf(job: object): SenderPort {
  if (Array.isArray(job))
    throw invalid("sender sends one job at a time. Give it to work, not to workBatches.");
  const port = (job as { [senderPort]?: SenderPort } | undefined)?.[senderPort];
  if (!port) throw invalid("sender needs the claim itself, from a queue of its own release of Counterfoil.");
  return port;
}

function checkArguments<P, R>(queue: Queue<P, R>, options: SenderOptions<P, R>): void {
  if (typeof queue?.health !== "function") throw invalid("queue must be a queue, from db.queue(name).");
  if (typeof options?.request !== "function") throw invalid("options.request must be a function.");
  for (const [name, value] of Object.entries(options)) {
    if (!OPTION_NAMES.includes(name)) {
      throw invalid(`options has the unknown field "${name}". It takes ${OPTION_NAMES.join(", ")}.`);
    }
    if (value != null && typeof value !== "function") throw invalid(`options.${name} must be a function.`);
  }
}
