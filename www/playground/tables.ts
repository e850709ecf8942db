import { byId, element, row, show } from "../shared/dom.js";
import type { Session } from "./session.js";
import type { Store } from "./store.js";
import { sessionChip } from "./transcript.js";

const STATE_TONES: Record<string, string> = { done: "good", running: "warning", dead: "danger" };

export async function drawTables({ ids, docs, jobs }: Store, sessions: Session[]): Promise<void> {
  const [sequenceCounters, seriesCounters, documentPage, jobPage] = await Promise.all([
    ids.counters(),
    docs.counters(),
    docs.list({ reverse: true }),
    jobs.list({ reverse: true }),
  ]);

  show(
    "control",
    seriesCounters.map(({ key, last }) => {
      const twin = sequenceCounters.find(
        (other) => other.key.year === key.year && other.key.type === key.type,
      );
      return row(key.year, key.type, last, twin?.last ?? "–");
    }),
  );
  show(
    "documents",
    documentPage.items
      .toReversed()
      .map(({ key, number, text, data }) =>
        row(key.year, key.type, number, element("code", text), sessionChip(data.session)),
      ),
  );
  show(
    "jobs",
    jobPage.items.toReversed().map(({ id, payload, state }) => {
      const holder = sessions.find(({ heldJobId }) => heldJobId === id);
      const badge = element(`span.badge.${STATE_TONES[state] ?? "muted"}`, state);
      return row(id, payload, badge, holder ? sessionChip(holder.name) : "–");
    }),
  );
  byId("documents-more").hidden = documentPage.next === null;
  byId("jobs-more").hidden = jobPage.next === null;
}
