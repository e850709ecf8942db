import type { Counterfoil, JobState, Status } from "../types.js";
import { button, tag } from "./dom.js";

export const ROWS_PER_PAGE = 25;

/** What the person has chosen to look at. */
export interface Place {
  view: string;
  /** The sequence, series or queue. Default: the first. */
  subject?: string;
  /** The cursor of each page after the first, up to the one on show. */
  cursors?: string[];
  search?: string;
  jobState?: JobState;
  /** The job or document whose detail is open. */
  jobId?: number;
  documentText?: string;
}

export interface Context {
  db: Counterfoil;
  status: Status;
  place: Place;
  go(place: Place): void;
  /** Runs the write behind a button, and shows its failure. */
  write(action: () => Promise<unknown>): void;
}

export interface View {
  draw(context: Context): Promise<Node[]>;
  /** For what changes with no commit to announce it: sessions, delays that run out, disk use. */
  polls: boolean;
}

/** Buttons that pick one of `subjects`, and the one that is picked. */
export function chooser<T>(
  { place, go }: Context,
  subjects: T[],
  label: (subject: T) => string,
): [chosen: T | undefined, buttons: HTMLElement] {
  const chosen = subjects.find((subject) => label(subject) === place.subject) ?? subjects[0];
  const buttons = subjects.map((subject) =>
    button(label(subject), () => go({ view: place.view, subject: label(subject) }), {
      "aria-pressed": String(subject === chosen),
    }),
  );
  return [chosen, tag("div", { class: "controls" }, ...buttons)];
}

export function pager({ place, go }: Context, next: string | null): HTMLElement {
  const cursors = place.cursors ?? [];
  const turn = (to: string[]) => () => go({ ...place, cursors: to });
  return tag(
    "div",
    { class: "controls", hidden: cursors.length === 0 && next === null },
    button("Previous", cursors.length > 0 ? turn(cursors.slice(0, -1)) : null),
    tag("span", { class: "note" }, `Page ${cursors.length + 1}`),
    button("Next", next === null ? null : turn([...cursors, next])),
  );
}
