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
  const node = tag("button", { type: "button", "aria-disabled": !press && "true", ...attributes }, label);
  node.onclick = press;
  return node;
}

export function table(caption: string, headings: string[], rows: Content[][]): HTMLElement {
  if (rows.length === 0) return note(`${caption}: none.`);
  const head = tag("tr", {}, ...headings.map((heading) => tag("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => tag("tr", {}, ...cells.map((cell) => tag("td", {}, cell))));
  return tag(
    "div",
    { class: "scroll", role: "group", "aria-label": caption, tabindex: "0" },
    tag("table", {}, tag("caption", {}, caption), tag("thead", {}, head), tag("tbody", {}, ...body)),
  );
}

export function facts(entries: Record<string, Content>): HTMLElement {
  const pairs = Object.entries(entries).filter(([, value]) => value != null);
  return tag("dl", {}, ...pairs.flatMap(([term, value]) => [tag("dt", {}, term), tag("dd", {}, value)]));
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

/** Makes `parent` hold `wanted`, reusing its nodes so that focus, selection and scrolling survive. */
export function patch(parent: Node, wanted: Node[]): void {
  for (const [index, next] of wanted.entries()) {
    const current = parent.childNodes[index];
    if (!current) parent.appendChild(next);
    else if (current.nodeName !== next.nodeName) current.replaceWith(next);
    else if (current instanceof HTMLElement && next instanceof HTMLElement) patchElement(current, next);
    else if (current.nodeValue !== next.nodeValue) current.nodeValue = next.nodeValue;
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

function patchElement(current: HTMLElement, next: HTMLElement): void {
  for (const name of current.getAttributeNames()) {
    if (!next.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of Array.from(next.attributes)) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
  current.onclick = next.onclick;
  current.oninput = next.oninput;
  // While a box has the focus, what is typed in it is newer than what was drawn.
  if (current instanceof HTMLInputElement && next instanceof HTMLInputElement && !current.matches(":focus")) {
    current.value = next.value;
  }
  patch(current, Array.from(next.childNodes));
}
