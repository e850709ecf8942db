import type { Halt, Status } from "../types.js";
import { describeEvent } from "./describe.js";
import { table, tag, warning } from "./dom.js";

const MAX_HALTS_SHOWN = 20;

const CAUSES: Record<Halt["cause"], string> = {
  asked: "The app asked",
  restored: "A backup was restored",
  rolledBack: "The store was rolled back",
};

export function haltWarning(halt: Halt): HTMLElement {
  return warning(`Numbering is halted. ${CAUSES[halt.cause]} on ${describeEvent(halt)}`);
}

export function pastHalts({ halts }: Status): HTMLElement[] {
  if (!halts) return [];
  const rows = halts
    .slice(-MAX_HALTS_SHOWN)
    .reverse()
    .map((halt) => [
      CAUSES[halt.cause],
      tag(
        "div",
        {},
        tag("p", {}, `Halted ${describeEvent(halt)}`),
        tag("p", {}, `Resumed ${describeEvent({ at: halt.resumedAt, reason: halt.resumeReason })}`),
      ),
    ]);
  const title =
    rows.length < halts.length ? `Past halts, the latest ${rows.length} of ${halts.length}` : "Past halts";
  return [tag("h3", {}, title), table(title, ["Cause", "When and why"], rows)];
}
