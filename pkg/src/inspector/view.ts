import type { Counterfoil, JobState, Key, Status } from "../types.js";
import { button, tag } from "./dom.js";

/** What the person has chosen to look at. */
export interface Place {
  view: string;
  /** The sequence, series, chain or queue. Default: the first. */
  subject?: string;
  /** The cursor of each page after the first, up to the one on show. */
  cursors?: string[];
  search?: string;
  /** What is typed in the key filter, by field. */
  key?: Key<string>;
  /** The one period whose documents are listed. */
  period?: string;
  jobState?: JobState;
  /** The job, document or link whose detail is open. */
  detail?: { jobId?: number; text?: string; link?: { key: Key<string>; seq: number } };
  /** How much of each value that detail shows. */
  maxCharacters?: number;
}

export interface Context {
  /** Only a view with `needsNumbering` may use what `counterfoil/queue` lacks, here and in `status`. */
  db: Counterfoil;
  status: Status;
  place: Place;
  go(place: Place): void;
  /** Changes part of the place, which may have moved on since it was drawn. */
  change(changes: (place: Place) => Partial<Place>): void;
  /** Replaces the place that is being drawn, unless the person has left it. */
  redirect(place: Place): void;
  /** Shows the failure of a read and gives undefined, so that the rest of the view is still drawn. */
  attempt<T>(read: () => Promise<T>): Promise<T | undefined>;
  /** Makes a costly read once, and gives the same result for `key` until the person next presses or types. */
  remember<T>(key: string, read: () => Promise<T>): Promise<T>;
  /**
   * Runs the write behind a button. `action` gives null, or says why nothing changed. Further presses do
   * nothing until its result is on show.
   */
  write(action: () => Promise<string | null>): void;
}

export interface View {
  draw(context: Context): Promise<(Node | null | undefined)[]>;
  /**
   * Set for a view that is reread on a timer, because no commit announces changes to sessions, delays or
   * disk use.
   */
  polls?: true;
  needsNumbering?: true;
  /** Set for a view whose reads grow with the store. The rest after such a read has no upper bound. */
  isCostly?: true;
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
