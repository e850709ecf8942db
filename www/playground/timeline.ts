import { byId, element, show } from "../shared/dom.js";
import type { History, Hold, Recovery } from "./history.js";
import { colourOf } from "./names.js";
import { sessionChip } from "./transcript.js";

/** Lays claims out by the order of events, since milliseconds and idle minutes share no useful scale. */
export function drawTimeline({ holds, livingSessions, recoveries, step }: History): void {
  const lanes = [...new Set([...holds.map(({ session }) => session), ...livingSessions])].sort();
  const lastStep = ({ toStep }: Hold) => toStep ?? step;
  const steps = [...new Set(holds.flatMap((hold) => [hold.fromStep, lastStep(hold)]))].sort((a, b) => a - b);
  const columnOf = (step: number) => steps.indexOf(step) + 2;

  const cells = lanes.flatMap((session, index) => {
    const label = sessionChip(session);
    const track = element("div.track");
    label.classList.toggle("dead", !livingSessions.includes(session));
    label.style.gridArea = `${index + 1} / 1`;
    track.style.gridArea = `${index + 1} / 2 / auto / -1`;
    const bars = holds
      .filter((hold) => hold.session === session)
      .map((hold) => {
        const state = hold.ending ?? "held";
        const bar = element(
          `div.hold.${state}.${colourOf(session)}`,
          element("b", `job ${hold.jobId}`),
          ` ${state}`,
        );
        bar.style.gridArea = `${index + 1} / ${columnOf(hold.fromStep)} / auto / ${columnOf(lastStep(hold))}`;
        return bar;
      });
    return [label, track, ...bars];
  });
  const grid = element("div.lanes", ...cells);
  grid.style.gridTemplateColumns = `auto repeat(${Math.max(steps.length - 1, 1)}, minmax(min-content, 1fr))`;
  // Not `show`: it copies style attributes as text, which the site's security policy forbids.
  byId("timeline").replaceChildren(grid);
  byId("timeline").scrollLeft = grid.scrollWidth;
  show("recoveries", recoveries.map(recoveryLine));
}

function recoveryLine(recovery: Recovery): HTMLElement {
  const outcome =
    "to" in recovery
      ? [sessionChip(recovery.to), " had it ", element("b.good", `${recovery.elapsedMs} ms`), " later."]
      : ["Nobody took it over: ", element("b.danger", recovery.refusal), "."];
  return element("li", sessionChip(recovery.from), ` died holding job ${recovery.jobId}. `, ...outcome);
}
