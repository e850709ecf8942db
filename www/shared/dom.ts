import morphdomModule from "morphdom";

export { ignoreSecondTaps } from "../../pkg/src/inspector/second-tap.js";

// The types of morphdom describe the CommonJS file, and the bundler takes the ES module.
const morphdom = morphdomModule as unknown as typeof morphdomModule.default;

/** The element with this id, which the page's HTML must hold. */
export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found as T;
}

/** `element("td.muted", "text")`. Strings become text nodes, so stored values are never parsed as HTML. */
export function element(selector: string, ...children: (Node | string | number)[]): HTMLElement {
  const [name = "span", ...classes] = selector.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children.map((child) => (child instanceof Node ? child : String(child))));
  return made;
}

export function button(properties: Partial<HTMLButtonElement>, ...children: (Node | string)[]): HTMLElement {
  return Object.assign(element("button", ...children), { type: "button" }, properties);
}

export function row(...cells: (Node | string | number)[]): HTMLElement {
  return element("tr", ...cells.map((cell) => element("td", cell)));
}

/** Replaces the children of #id, keeping the nodes that stay, and so the keyboard's focus. */
export function show(id: string, children: Node[]): void {
  const target = byId(id);
  morphdom(target, element(target.localName, ...children), { childrenOnly: true });
}

/** Unlike `disabled`, this leaves the focus on a button that has just been pressed. */
export function setAvailable(button: Element, available: boolean): void {
  button.setAttribute("aria-disabled", String(!available));
}

/** Hears presses of available buttons in `parent`, including those that are drawn later. */
export function onPress(parent: HTMLElement, listener: (button: HTMLButtonElement) => void): void {
  parent.addEventListener("click", ({ target }) => {
    const button = (target as Element).closest("button");
    if (button && button.getAttribute("aria-disabled") !== "true") listener(button);
  });
}

export function showError(error: unknown): void {
  const code = error instanceof Error && "code" in error ? `${error.code}: ` : "";
  byId("error").textContent = code + (error instanceof Error ? error.message : String(error));
}

/** Calls that arrive while `draw` runs become one more run, so the last state is always drawn last. */
export function coalesce(draw: () => Promise<void>): () => Promise<void> {
  let latest = Promise.resolve();
  let waiting = false;
  return () => {
    if (!waiting) {
      waiting = true;
      latest = latest
        .then(() => {
          waiting = false;
          return draw();
        })
        .catch(showError);
    }
    return latest;
  };
}
