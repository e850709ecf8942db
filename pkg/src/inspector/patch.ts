/**
 * Makes `root` hold `wanted`, reusing its nodes so that focus, selection and scrolling survive. If the
 * focused element goes, the focus passes to the nearest one around it that can take it.
 */
export function patch(root: ShadowRoot, wanted: Node[]): void {
  const aroundFocus: HTMLElement[] = [];
  for (let node = root.activeElement; node; node = node.parentElement) aroundFocus.push(node as HTMLElement);
  patchChildren(root, wanted);
  for (const element of aroundFocus) {
    if (root.activeElement) break;
    element.focus({ preventScroll: true });
  }
}

/** A node is reused only for one that means the same, so a focused button never comes to act on another row. */
function identityOf(node: Node): string {
  if (!(node instanceof HTMLElement)) return node.nodeName;
  return [node.nodeName, node.dataset.key, node.className, node.getAttribute("aria-label")].join("\n");
}

function patchChildren(parent: Node, wanted: Node[]): void {
  const spares = new Map<string, ChildNode[]>();
  for (const child of Array.from(parent.childNodes)) {
    const identity = identityOf(child);
    spares.set(identity, [...(spares.get(identity) ?? []), child]);
  }
  const children = wanted.map((next) => spares.get(identityOf(next))?.shift() ?? next);
  // Remove the others first, so that the nodes which stay need not move. A moved node loses its scrolling.
  for (const unused of [...spares.values()].flat()) unused.remove();
  for (const [index, child] of children.entries()) {
    const next = wanted[index];
    if (parent.childNodes[index] !== child) parent.insertBefore(child, parent.childNodes[index] ?? null);
    if (child === next) continue;
    if (child instanceof HTMLElement && next instanceof HTMLElement) patchElement(child, next);
    else if (child.nodeValue !== next.nodeValue) child.nodeValue = next.nodeValue;
  }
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
  patchChildren(current, Array.from(next.childNodes));
}
