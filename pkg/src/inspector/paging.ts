import type { Page, Paging } from "../types.js";
import { button, tag } from "./dom.js";
import type { Context } from "./view.js";

export const ROWS_PER_PAGE = 25;

/** Reads the page on show. If that has been emptied, the view turns back to the one before. */
export async function readPage<P extends Page<unknown>>(
  { place, redirect }: Context,
  list: (paging: Paging) => Promise<P>,
): Promise<P> {
  const cursors = place.cursors ?? [];
  const page = await list({ limit: ROWS_PER_PAGE, after: cursors.at(-1) });
  if (page.items.length === 0 && cursors.length > 0) redirect({ ...place, cursors: cursors.slice(0, -1) });
  return page;
}

export function pager({ place, change }: Context, next: string | null): HTMLElement {
  const cursors = place.cursors ?? [];
  const turn = (to: string[]) => () => change(() => ({ cursors: to }));
  return tag(
    "div",
    { class: "controls pager", hidden: cursors.length === 0 && next === null },
    button("Previous", cursors.length > 0 ? turn(cursors.slice(0, -1)) : null, { "data-repeats": true }),
    tag("span", { class: "note" }, `Page ${cursors.length + 1}`),
    button("Next", next === null ? null : turn([...cursors, next]), { "data-repeats": true }),
  );
}
