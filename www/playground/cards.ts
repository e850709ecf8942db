import { byId, element, setAvailable } from "../shared/dom.js";
import { colourOf } from "./names.js";
import type { Session } from "./session.js";
import { sessionChip } from "./transcript.js";

function newCard(name: string): HTMLFieldSetElement {
  const template = byId<HTMLTemplateElement>("session-card");
  const card = document.importNode(template.content, true).firstElementChild as HTMLFieldSetElement;
  card.id = `session-${name}`;
  card.name = name;
  card.classList.add(colourOf(name));
  card.setAttribute("aria-label", `Session ${name}`);
  card.querySelector("h3")?.append(sessionChip(name));
  for (const button of card.querySelectorAll("[value=issue], [value=add]"))
    button.toggleAttribute("data-repeats");
  // Sessions that start together can be ready in any order.
  const next = [...byId("sessions").children].find(({ id }) => id.localeCompare(card.id) > 0);
  return byId("sessions").insertBefore(card, next ?? null);
}

export function drawCards(sessions: Session[]): void {
  for (const card of byId("sessions").querySelectorAll("fieldset")) {
    if (sessions.some(({ name }) => name === card.name)) continue;
    if (card.contains(document.activeElement)) byId("add-session").focus({ preventScroll: true });
    card.remove();
  }
  for (const { name, heldJobId } of sessions) {
    const card = document.getElementById(`session-${name}`) ?? newCard(name);
    const idle = heldJobId === null;
    const badge = idle
      ? element("span.badge.muted", "idle")
      : element("span.badge.warning", `holds job ${heldJobId}`);
    card.querySelector(".badge")?.replaceWith(badge);
    for (const button of card.querySelectorAll("[value=claim], [value=lock]")) setAvailable(button, idle);
    for (const button of card.querySelectorAll("[value=complete], [value=release]"))
      setAvailable(button, !idle);
  }
}
