import type { JobState, Queue, QueueOptions } from "../types.js";
import { describeCount, describeDuration } from "./describe.js";
import { opener, split } from "./detail.js";
import { badge, brief, button, type Content, note, table, tag } from "./dom.js";
import { stallWarning } from "./health.js";
import { holderOf, jobDetail, STATES, stateBadge } from "./job.js";
import { pager, readPage } from "./paging.js";
import { type Context, chooser, type View } from "./view.js";

type AnyQueue = Queue<unknown, unknown>;

export const queues: View = {
  polls: true,
  async draw(context) {
    const { db, status, place, attempt } = context;
    const [definition, buttons] = chooser(context, status.queues, ({ name }) => name);
    if (!definition) return [note("No job has been added yet.")];

    const { name, options } = definition;
    // With no options, a handle cannot overwrite those that the app has stored.
    const queue = db.queue(name);
    const jobId = place.detail?.jobId;
    const [health, filters, list, detail, schedules] = await Promise.all([
      attempt(() => queue.health()),
      attempt(() => stateFilters(context, queue)),
      attempt(() => jobs(context, name, queue)),
      jobId === undefined ? null : attempt(() => jobDetail(context, name, queue, jobId)),
      attempt(() => scheduleTable(queue)),
    ]);
    if (health?.paused) buttons.append(badge(`${name} is paused`, "busy"));
    buttons.append(...limits(options).map((limit) => badge(limit, "plain")));
    return [buttons, health && stallWarning(name, health), filters, split(list, detail), schedules];
  },
};

function limits({ rate, maxRunning }: QueueOptions): string[] {
  return [
    ...(rate ? [`at most ${describeCount(rate.max, "start")} in ${describeDuration(rate.perMs)}`] : []),
    ...(maxRunning ? [`at most ${maxRunning} running`] : []),
  ];
}

async function scheduleTable(queue: AnyQueue): Promise<HTMLElement | null> {
  const rows = (await queue.schedules()).map(({ name, everyMs, nextRunAt }) => [
    name,
    describeDuration(everyMs),
    nextRunAt.toLocaleString(),
  ]);
  return rows.length > 0 ? table("Schedules", ["Schedule", "Every", "Next turn"], rows) : null;
}

async function stateFilters({ place, change }: Context, queue: AnyQueue): Promise<HTMLElement> {
  const counts = await queue.counts();
  const filters = (Object.keys(STATES) as JobState[]).map((state) => {
    const pressed = state === place.jobState;
    const label = tag("span", {}, tag("b", {}, counts[state]), ` ${state}`);
    return button(label, () => change(() => ({ jobState: pressed ? undefined : state, cursors: [] })), {
      "aria-pressed": String(pressed),
    });
  });
  return tag("div", { class: "counts", role: "group", "aria-label": "Filter by state" }, ...filters);
}

async function jobs(context: Context, name: string, queue: AnyQueue): Promise<Content[]> {
  const { status, place } = context;
  const page = await readPage(context, (paging) => queue.list({ ...paging, state: place.jobState }));
  const rows = page.items.map((job) => [
    opener(context, `#${job.id}`, { jobId: job.id }, job.id === place.detail?.jobId),
    stateBadge(job),
    job.failures,
    holderOf(status, name, job) ?? "–",
    job.unreadable && job.payload === undefined ? badge("unreadable", "bad") : brief(job.payload),
  ]);
  return [table("Jobs", ["Job", "State", "Failures", "Held by", "Payload"], rows), pager(context, page.next)];
}
