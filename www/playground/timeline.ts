import { byId, element, show } from "../shared/dom.js";
import { colourOf, sessionChip } from "./transcript.js";

const MAX_HOLDS_SHOWN = 12;
const MAX_RECOVERIES_SHOWN = 3;

export interface Recovery {
  jobId: number;
  from: string;
  to: string;
  elapsedMs: number;
}

interface Hold {
  session: string;
  jobId: number;
  fromStep: number;
  toStep?: number;
  ending?: "done" | "released" | "killed" | "lost";
}

/** Lays claims out by the order of events, since milliseconds and idle minutes share no useful scale. */
export class Timeline {
  readonly recoveries: Recovery[] = [];
  #holds: Hold[] = [];
  #step = 0;

  begin(session: string, jobId: number): void {
    this.#holds = [...this.#holds, { session, jobId, fromStep: this.#step++ }].filter(
      (hold, index, all) => !hold.ending || index >= all.length - MAX_HOLDS_SHOWN,
    );
  }

  end(session: string, ending: NonNullable<Hold["ending"]>): void {
    const hold = this.#holds.find((candidate) => candidate.session === session && !candidate.ending);
    if (hold) Object.assign(hold, { ending, toStep: this.#step++ });
  }

  draw(livingSessions: string[]): void {
    const lanes = [...new Set([...this.#holds.map(({ session }) => session), ...livingSessions])].sort();
    const lastStep = ({ toStep }: Hold) => toStep ?? this.#step;
    const steps = [...new Set(this.#holds.flatMap((hold) => [hold.fromStep, lastStep(hold)]))].sort(
      (a, b) => a - b,
    );
    const columnOf = (step: number) => steps.indexOf(step) + 2;

    const cells = lanes.flatMap((session, index) => {
      const label = sessionChip(session);
      const track = element("div.track");
      label.classList.toggle("dead", !livingSessions.includes(session));
      label.style.gridArea = `${index + 1} / 1`;
      track.style.gridArea = `${index + 1} / 2 / auto / -1`;
      const bars = this.#holds
        .filter((hold) => hold.session === session)
        .map((hold) => {
          const state = hold.ending ?? "held";
          const bar = element(
            `div.hold.${state}.${colourOf(session)}`,
            element("b", `job ${hold.jobId}`),
            ` ${state}`,
          );
          bar.style.gridArea = `${index + 1} / ${columnOf(hold.fromStep)} / auto / ${columnOf(lastStep(hold))}`;
          return bar;
        });
      return [label, track, ...bars];
    });
    const grid = element("div.lanes", ...cells);
    grid.style.gridTemplateColumns = `auto repeat(${Math.max(steps.length - 1, 1)}, minmax(min-content, 1fr))`;
    // Not `show`: it copies style attributes as text, which the site's security policy forbids.
    byId("timeline").replaceChildren(grid);
    byId("timeline").scrollLeft = grid.scrollWidth;
    show("recoveries", this.recoveries.slice(-MAX_RECOVERIES_SHOWN).map(recoveryLine));
  }
}

function recoveryLine({ jobId, from, to, elapsedMs }: Recovery): HTMLElement {
  const time = element("b.good", `${elapsedMs} ms`);
  return element(
    "li",
    sessionChip(from),
    ` died holding job ${jobId}. `,
    sessionChip(to),
    " had it ",
    time,
    " later.",
  );
}
