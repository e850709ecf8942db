import { byId, element, row, show } from "../shared/dom.js";
import type { History } from "./history.js";
import type { Store } from "./store.js";
import { sessionChip } from "./transcript.js";

const MAX_DOCUMENTS_SHOWN = 100;
const STATE_TONES: Record<string, string> = { done: "good", running: "warning", dead: "danger" };

export async function drawTables({ ids, docs, jobs }: Store, history: History): Promise<void> {
  const [sequenceCounters, seriesCounters, jobPage] = await Promise.all([
    ids.counters(),
    docs.counters(),
    jobs.list({ reverse: true }),
  ]);
  // A list is in key order, so the newest documents are found by taking the end of each counter.
  const pages = await Promise.all(
    seriesCounters.map(({ key }) => docs.list({ key, reverse: true, limit: MAX_DOCUMENTS_SHOWN + 1 })),
  );
  const documents = pages
    .flatMap(({ items }) => items.toReversed())
    .sort((a, b) => a.issuedAt.getTime() - b.issuedAt.getTime());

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
    documents
      .slice(-MAX_DOCUMENTS_SHOWN)
      .map(({ key, number, text, data }) =>
        row(key.year, key.type, number, element("code", text), sessionChip(data.session)),
      ),
  );
  show(
    "jobs",
    jobPage.items.toReversed().map(({ id, payload, state }) => {
      const holder = state === "running" && history.holderOf(id);
      const badge = element(`span.badge.${STATE_TONES[state] ?? "muted"}`, state);
      return row(id, payload, badge, holder ? sessionChip(holder) : "–");
    }),
  );
  byId("documents-more").hidden = documents.length <= MAX_DOCUMENTS_SHOWN;
  // These examples need an empty store, and say so before they are pressed.
  byId("numbering-wipes").hidden = sequenceCounters.length === 0;
  byId("claiming-wipes").hidden = jobPage.items.length === 0;
  byId("jobs-more").hidden = jobPage.next === null;
}
