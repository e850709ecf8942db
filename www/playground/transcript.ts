import { byId, element, row } from "../shared/dom.js";
import { colourOf } from "./names.js";
import type { Statement } from "./statements.js";

const MAX_CALLS_SHOWN = 200;
const SQL_COMMENT_OR_KEYWORD = /(--.*|\/\/.*|\b[A-Z]{2,}\b)/;

export function sessionChip(sessionName: string): HTMLElement {
  return element(`span.chip.${colourOf(sessionName)}`, sessionName);
}

function highlight(code: string): HTMLElement {
  const parts = code.split(SQL_COMMENT_OR_KEYWORD).map((part, index) => {
    if (index % 2 === 0) return part;
    return element(/^[A-Z]/.test(part) ? "span.good" : "span.comment", part);
  });
  return element("code", ...parts);
}

export function logCall(
  sessionName: string,
  { sql, call }: Statement,
  result: string,
  tone?: "warning" | "danger",
): void {
  const calls = byId("calls");
  const outcome = element(tone ? `b.${tone}` : "b", result);
  calls.append(row(sessionChip(sessionName), highlight(sql), highlight(call), outcome));
  if (calls.children.length > MAX_CALLS_SHOWN) calls.firstElementChild?.remove();
  byId("calls-scroll").scrollTop = 0;
  document
    .querySelector(`#session-${sessionName} output`)
    ?.replaceChildren("Last result: ", outcome.cloneNode(true));
}
