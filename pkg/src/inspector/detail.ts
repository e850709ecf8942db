import { describe } from "./describe.js";
import { button, type Content, tag } from "./dom.js";
import type { Context, Place } from "./view.js";

/**
 * How much of a value is shown at first. Its text may be huge, so "Show more" multiplies this by
 * `GROWTH`.
 */
const FIRST_CHARACTERS = 20_000;
const GROWTH = 10;

/** A list, beside or below the detail that is open. */
export function split(list: Content[] | undefined, detail: Content): HTMLElement {
  return tag("div", { class: "split" }, tag("div", {}, ...(list ?? [])), detail);
}

/** The button in a row that opens its detail. */
export function opener(
  { change }: Context,
  label: string,
  detail: Place["detail"],
  isOpen: boolean,
): HTMLElement {
  return button(label, () => change(() => ({ detail: { ...detail }, maxCharacters: undefined })), {
    "aria-pressed": String(isOpen),
  });
}

export function detailPane(
  { change }: Context,
  kind: string,
  title: Content[],
  ...body: Content[]
): HTMLElement {
  const close = button("Close", () => change(() => ({ detail: undefined })));
  return tag(
    "section",
    { class: "detail", "aria-label": kind },
    tag("header", {}, tag("h3", {}, ...title), close),
    ...body,
  );
}

/** A stored value in a detail, or null for undefined. */
export function storedValue({ place, change }: Context, value: unknown): HTMLElement | null {
  if (value === undefined) return null;
  const maxCharacters = place.maxCharacters ?? FIRST_CHARACTERS;
  const text = describe(value, maxCharacters, "  ");
  const showMore = () => change(() => ({ maxCharacters: maxCharacters * GROWTH }));
  const isCut = text.length > maxCharacters;
  return tag("div", { class: "value" }, tag("pre", {}, text), isCut ? button("Show more", showMore) : null);
}

/**
 * Scrolls a detail pane into view by the shortest way. If the pane is too tall to fit, its top is shown.
 */
export function reveal(pane: Element): void {
  for (const part of [pane, pane.firstElementChild]) part?.scrollIntoView({ block: "nearest" });
}
