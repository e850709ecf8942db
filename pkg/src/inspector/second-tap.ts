const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 20;

/**
 * Keeps the second tap of a double tap from the buttons under `root`. The first tap may have moved
 * another button under the finger, or given the same button another meaning. A button with
 * `data-repeats` still hears each tap that follows one on itself.
 */
export function ignoreSecondTaps(root: EventTarget): void {
  let last: { click: MouseEvent; button: Element | null } | undefined;
  const listener = (event: Event) => {
    const click = event as MouseEvent;
    // A press by keyboard or by script counts no clicks.
    if (!click.detail) return;
    const button = (click.target as Element).closest("button");
    const previous = last;
    last = { click, button };
    if (!button || !previous?.button || !isSameGesture(previous.click, click)) return;
    if (button === previous.button && button.hasAttribute("data-repeats")) return;
    click.preventDefault();
    click.stopImmediatePropagation();
  };
  root.addEventListener("click", listener, { capture: true });
}

/** Not every touch screen counts taps in `detail`, so time and distance decide too. */
function isSameGesture(first: MouseEvent, second: MouseEvent): boolean {
  const distancePx = Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY);
  return (
    second.detail > 1 || (second.timeStamp - first.timeStamp < DOUBLE_TAP_MS && distancePx < DOUBLE_TAP_PX)
  );
}
