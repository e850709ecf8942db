import { describe } from "./describe.js";

const BRIEF_CHARACTERS = 120;

/** Strings become text nodes. Nothing in the inspector parses HTML. */
export type Content = Node | string | number | null | undefined;

type Attributes = Record<string, string | boolean>;

export function tag<K extends keyof HTMLElementTagNameMap>(
  name: K,
  attributes: Attributes,
  ...contents: Content[]
): HTMLElementTagNameMap[K] {
  const node = document.createElement(name);
  for (const [attribute, value] of Object.entries(attributes)) {
    if (value !== false) node.setAttribute(attribute, value === true ? "" : value);
  }
  for (const content of contents) {
    if (content != null) node.append(typeof content === "number" ? String(content) : content);
  }
  return node;
}

/** An unavailable button is marked, not disabled, so that it keeps the keyboard's focus. */
export function button(label: Content, press: (() => void) | null, attributes: Attributes = {}): HTMLElement {
  const key = typeof label === "string" && label;
  const node = tag(
    "button",
    { type: "button", "data-key": key, "aria-disabled": !press && "true", ...attributes },
    label,
  );
  node.onclick = press;
  return node;
}

/** The first `keyColumns` cells of a row tell it from the others, across updates. */
export function table(caption: string, headings: string[], rows: Content[][], keyColumns = 1): HTMLElement {
  if (rows.length === 0) return note(`${caption}: none.`);
  const head = tag("tr", {}, ...headings.map((heading) => tag("th", { scope: "col" }, heading)));
  const body = rows.map((contents) => {
    const cells = contents.map((content) => tag("td", {}, content));
    const key = cells.slice(0, keyColumns).map(({ textContent }) => textContent);
    return tag("tr", { "data-key": JSON.stringify(key) }, ...cells);
  });
  return tag(
    "div",
    { class: "scroll", role: "group", "aria-label": caption, tabindex: "0" },
    tag("table", {}, tag("caption", {}, caption), tag("thead", {}, head), tag("tbody", {}, ...body)),
  );
}

export function facts(entries: Record<string, Content>): HTMLElement {
  const pairs = Object.entries(entries).filter(([, value]) => value != null);
  const parts = pairs.flatMap(([term, value]) => [
    tag("dt", { "data-key": term }, term),
    tag("dd", { "data-key": term }, value),
  ]);
  return tag("dl", {}, ...parts);
}

export function note(text: string): HTMLElement {
  return tag("p", { class: "note" }, text);
}

export function warning(text: string): HTMLElement {
  return tag("p", { class: "warning" }, text);
}

/** A stored value as one short line, for a table's last cell. */
export function brief(value: unknown): HTMLElement {
  return tag("code", {}, describe(value, BRIEF_CHARACTERS, ""));
}

export function searchBox(attributes: Attributes, value: string, type: (value: string) => void): HTMLElement {
  // A phone's keyboard would otherwise respell keys and refs.
  const input = tag("input", { type: "search", autocapitalize: "none", autocorrect: "off", ...attributes });
  input.value = value;
  input.oninput = ({ target }) => type((target as HTMLInputElement).value);
  return input;
}

export function badge(text: string, tone: "good" | "bad" | "busy" | "plain"): HTMLElement {
  return tag("span", { class: `badge ${tone}` }, text);
}
