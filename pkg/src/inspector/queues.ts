import type { Job, JobState, Queue } from "../types.js";
import { describeBriefly, describeFully } from "./describe.js";
import { badge, button, facts, note, table, tag } from "./dom.js";
import { type Context, chooser, pager, ROWS_PER_PAGE, type View } from "./view.js";

const STATES = {
  ready: { tone: "plain", retry: false, cancel: true },
  delayed: { tone: "busy", retry: true, cancel: true },
  blocked: { tone: "plain", retry: false, cancel: true },
  running: { tone: "busy", retry: false, cancel: true },
  done: { tone: "good", retry: false, cancel: false },
  dead: { tone: "bad", retry: true, cancel: true },
  cancelled: { tone: "plain", retry: true, cancel: false },
} as const satisfies Record<JobState, unknown>;

export const queues: View = {
  polls: true,
  async draw(context) {
    const { db, status, place, go } = context;
    const [definition, buttons] = chooser(context, status.queues, ({ name }) => name);
    if (!definition) return [note("No job has been added yet.")];

    // With no options, a handle cannot overwrite those that the app has stored.
    const queue = db.queue(definition.name);
    const [counts, paused, page, chosen] = await Promise.all([
      queue.counts(),
      queue.isPaused(),
      queue.list({ state: place.jobState, limit: ROWS_PER_PAGE, after: place.cursors?.at(-1) }),
      place.jobId === undefined ? null : queue.get(place.jobId),
    ]);
    if (paused) buttons.append(badge(`${definition.name} is paused`, "busy"));

    const here = { ...place, subject: definition.name };
    const filters = (Object.keys(STATES) as JobState[]).map((state) => {
      const pressed = state === place.jobState;
      const label = tag("span", {}, tag("b", {}, counts[state]), ` ${state}`);
      return button(label, () => go({ ...here, jobState: pressed ? undefined : state, cursors: [] }), {
        "aria-pressed": String(pressed),
      });
    });
    const rows = page.items.map((job) => [
      button(`#${job.id}`, () => go({ ...here, jobId: job.id }), {
        "aria-pressed": String(job.id === place.jobId),
      }),
      badge(job.state, STATES[job.state].tone),
      job.failures,
      tag("code", {}, describeBriefly(job.payload)),
    ]);
    return [
      buttons,
      tag("div", { class: "counts", role: "group", "aria-label": "Filter by state" }, ...filters),
      tag(
        "div",
        { class: "split" },
        tag(
          "div",
          {},
          table("Jobs", ["Job", "State", "Failures", "Payload"], rows),
          pager(context, page.next),
        ),
        chosen && jobDetail(context, queue, chosen),
      ),
    ];
  },
};

function jobDetail({ write }: Context, queue: Queue<unknown, unknown>, job: Job<unknown>): HTMLElement {
  const state = STATES[job.state];
  return tag(
    "section",
    { class: "detail", "aria-label": "Job" },
    tag("h3", {}, `Job #${job.id} `, badge(job.state, state.tone)),
    tag(
      "div",
      { class: "controls" },
      button("Retry", state.retry ? () => write(() => queue.retry(job.id)) : null),
      button("Cancel", state.cancel ? () => write(() => queue.cancel(job.id)) : null),
    ),
    facts({
      Uid: tag("code", {}, job.uid),
      Added: job.createdAt.toLocaleString(),
      "Runs at": job.runAt?.toLocaleString() ?? null,
      Priority: job.priority,
      Group: job.group,
      Failures: job.failures,
      Crashes: job.crashes,
      "Last error": job.lastError && `${job.lastError.name}: ${job.lastError.message}`,
      Payload: tag("pre", {}, describeFully(job.payload)),
      Result: job.result === undefined ? null : tag("pre", {}, describeFully(job.result)),
    }),
  );
}
