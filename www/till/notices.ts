// Notices that stay in view, across reloads, until the cashier dismisses them.
import { button, byId, element, onPress, show } from "../shared/dom.js";
import { STORE_NAME } from "./stores.js";

const STORAGE_KEY = `${STORE_NAME} notices`;

interface Notice {
  tone: "good" | "danger";
  title: string;
  text: string;
  items?: string[];
}

/** By topic. A notice replaces the one before it on the same topic. */
const notices: Record<string, Notice> = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}");

export function notify(topic: string, notice: Notice): void {
  notices[topic] = notice;
  update();
}

export function runNotices(): void {
  onPress(byId("notices"), ({ value }) => {
    delete notices[value];
    update();
  });
  update();
}

function update(): void {
  const cards = Object.entries(notices).map(([topic, { tone, title, text, items = [] }]) => {
    const list = items.length > 0 ? element("ul", ...items.map((item) => element("li", item))) : "";
    const words = element("div", element(`h2.${tone}`, title), element("p", text), list);
    return Object.assign(element("div.card", words, button({ value: topic }, "OK")), {
      id: `notice-${topic}`,
    });
  });
  show("notices", cards.reverse());
  localStorage.setItem(STORAGE_KEY, JSON.stringify(notices));
}
