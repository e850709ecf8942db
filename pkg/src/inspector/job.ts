import { type InspectedQueue, inspectorPort, type Workflow } from "../inspector-port.js";
import type { Job, JobState, Queue, Status } from "../types.js";
import { detailPane, storedValue } from "./detail.js";
import { badge, button, facts, note, tag } from "./dom.js";
import type { Context } from "./view.js";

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

export async function jobDetail(
  context: Context,
  queueName: string,
  queue: Queue<unknown, unknown> & InspectedQueue,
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
      button("Retry", retry ? () => write(() => queue.retry(id)) : null),
      button("Cancel", cancel ? () => write(() => queue.cancel(id)) : null),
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
