// Drives the demo pages and the inspector as a person would: by what they show.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { buildSite, serveSite } from "../../scripts/site.js";
import { onUnusedPort } from "./ports.js";
import { scratchDirectory } from "./scratch.js";

const PATIENCE_MS = 60_000;

let building;

async function build() {
  const folder = scratchDirectory();
  await buildSite(folder);
  return folder;
}

/** Serves the site until the test ends. It is built once for each process. */
export async function startSite(t, options) {
  building ??= build();
  const folder = await building;
  const serve = () => serveSite({ folder, ...options });
  const site = await (options?.port ? serve() : onUnusedPort(serve));
  t.after(() => site.close());
  return site;
}

/** Reads until `read` gives `expected`. A page that never does fails with the difference. */
export async function eventually(read, expected) {
  const deadlineMs = Date.now() + PATIENCE_MS;
  let actual = await read();
  while (!isDeepStrictEqual(actual, expected) && Date.now() < deadlineMs) {
    await sleep(25);
    actual = await read();
  }
  assert.deepEqual(actual, expected);
}

/** A tab's page or, given a selector, the shadow root of that element. */
export function screen(tab, host = null) {
  const texts = (selector) =>
    tab.run(
      (host, selector) =>
        Array.from(
          (host ? document.querySelector(host).shadowRoot : document).querySelectorAll(selector),
          (found) => (found.cells ? Array.from(found.cells, (cell) => cell.textContent) : found.textContent),
        ),
      host,
      selector,
    );
  const act = (selector, label, typed) =>
    tab.run(
      (host, selector, label, typed) => {
        const root = host ? document.querySelector(host).shadowRoot : document;
        const control = [...root.querySelectorAll(selector)].find(
          (found) =>
            found.textContent.trim().startsWith(label) && found.getAttribute("aria-disabled") !== "true",
        );
        if (!control) return `No ${selector} reads "${label}"`;
        control.focus();
        if (typed === null) control.click();
        else Object.assign(control, { value: typed }).dispatchEvent(new Event("input"));
        return "done";
      },
      host,
      selector,
      label,
      typed,
    );
  return {
    /** The text of each match; for a table row, of each of its cells. */
    texts,
    shows: (selector, expected) => eventually(() => texts(selector), expected),
    /** Presses the first available control whose text starts with `label`, once there is one. */
    press: (label, selector = "button") => eventually(() => act(selector, label, null), "done"),
    type: (selector, text) => eventually(() => act(selector, "", text), "done"),
  };
}

/** Taps twice where `selector` is now, as one gesture, with `between` awaited after the first. Chromium only. */
export async function doubleTap({ page }, selector, between) {
  const target = await page.$(selector);
  await target.scrollIntoView();
  const { x, y } = await target.clickablePoint();
  await page.mouse.move(x, y);
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    if (clickCount === 1) await between();
  }
}
