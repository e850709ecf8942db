import { type InspectedQueue, inspectorPort, type Workflow } from "../inspector-port.js";
import type { Job, JobState, Queue, Status } from "../types.js";
import { detailPane, storedValue } from "./detail.js";
import { badge, button, facts, note, tag } from "./dom.js";
import type { Context } from "./view.js";

type AnyQueue = Queue<unknown, unknown> & InspectedQueue;

export const STATES = {
  ready: { tone: "plain", retry: false, cancel: true },
  delayed: { tone: "busy", retry: true, cancel: true },
  blocked: { tone: "plain", retry: false, cancel: true },
  running: { tone: "busy", retry: false, cancel: true },
  done: { tone: "good", retry: false, cancel: false },
  dead: { tone: "bad", retry: true, cancel: true },
  cancelled: { tone: "plain", retry: true, cancel: false },
} as const satisfies Record<JobState, unknown>;

export function stateBadge({ state }: Job<unknown>): HTMLElement {
  return badge(state, STATES[state].tone);
}

/** The session that holds a running job, named as in the Sessions view. */
export function holderOf({ sessions }: Status, queueName: string, job: Job<unknown>): string | null {
  if (job.state !== "running") return null;
  const holder = sessions.find(({ claims }) =>
    claims.some(({ queue, id }) => queue === queueName && id === job.id),
  );
  if (!holder) return null;
  return holder.self ? "this session" : holder.id;
}

/** Says what a blocked job waits for. A job that has `inputs` no longer waits for its parents. */
function blockers({ group, inputs }: Job<unknown>, workflow?: Workflow): string {
  const awaitsParents = group === null || (!inputs && Boolean(workflow?.parents.length));
  return awaitsParents ? "Its parents" : "An earlier job of its group";
}

function describeState(job: Job<unknown> | null): string {
  return job ? `it is already ${job.state}.` : "it has finished, and is no longer kept.";
}

async function whyNotRetried({ db }: Context, queue: AnyQueue, id: number): Promise<string> {
  const job = await queue.get(id);
  if (!job || !STATES[job.state].retry) return describeState(job);
  const parents = (await queue[inspectorPort]?.(id))?.parents ?? [];
  if (parents.length === 0) return "it changed state at the same moment. Try again.";
  const found = await Promise.all(parents.map((parent) => db.queue(parent.queue).get(parent.id)));
  const cancelled = parents.find((_, index) => found[index]?.state === "cancelled");
  if (cancelled)
    return `it waits for ${cancelled.queue} #${cancelled.id}, which is cancelled. Retry that first.`;
  return found.includes(null)
    ? "a job that it waits for is no longer kept, and was cancelled or had its result erased."
    : "the result of a job that it waits for has been erased.";
}

export async function jobDetail(
  context: Context,
  queueName: string,
  queue: AnyQueue,
  id: number,
): Promise<HTMLElement> {
  const { status, write } = context;
  // Ignore a failure to read the job's steps and parents, so that a damaged job can still be cancelled.
  const [job, workflow] = await Promise.all([
    queue.get(id),
    queue[inspectorPort]?.(id).catch(() => undefined),
  ]);
  if (!job)
    return detailPane(context, "Job", [`Job #${id}`], note("This job has finished, and is no longer kept."));
  const { retry, cancel } = STATES[job.state];
  const { lastError, unreadable } = job;
  return detailPane(
    context,
    "Job",
    [`Job #${id} `, stateBadge(job)],
    tag(
      "div",
      { class: "controls" },
      button(
        "Retry",
        retry
          ? () =>
              write(async () =>
                (await queue.retry(id)) ? null : `Not retried: ${await whyNotRetried(context, queue, id)}`,
              )
          : null,
      ),
      button(
        "Cancel",
        cancel
          ? () =>
              write(async () =>
                (await queue.cancel(id)) ? null : `Not cancelled: ${describeState(await queue.get(id))}`,
              )
          : null,
      ),
    ),
    facts({
      Uid: tag("code", {}, job.uid),
      "Held by": holderOf(status, queueName, job),
      Added: job.createdAt.toLocaleString(),
      "Runs at": job.runAt?.toLocaleString(),
      Priority: job.priority,
      Group: job.group,
      "Waits for": job.state === "blocked" ? blockers(job, workflow) : null,
      Parents: workflow?.parents.map((parent) => `${parent.queue} #${parent.id}`).join(", ") || null,
      "Finished steps": workflow?.steps.join(", ") || null,
      Failures: job.failures,
      Crashes: job.crashes,
      "Last error": lastError && `${lastError.name}: ${lastError.message}`,
      "Error details": storedValue(context, lastError?.details),
      Unreadable: unreadable && `${unreadable.name}: ${unreadable.message}`,
      Progress: storedValue(context, job.progress),
      Payload: storedValue(context, job.payload),
      "Parents' results": storedValue(context, job.inputs),
      Result: storedValue(context, job.result),
    }),
  );
}
