import type { Connected } from "../sync/types.js";
import { describeBytes } from "./describe.js";
import { badge, button, type Content, facts, table, tag } from "./dom.js";
import { pastHalts } from "./halts.js";
import type { View } from "./view.js";

const MAX_CLAIMS_SHOWN = 50;

export const sessions: View = {
  polls: true,
  async draw({ status, go }) {
    const rows = status.sessions.map(({ id, self, claims }) => {
      const links = claims
        .slice(0, MAX_CLAIMS_SHOWN)
        .map((claim) =>
          button(`${claim.queue} #${claim.id}`, () =>
            go({ view: "Queues", subject: claim.queue, detail: { jobId: claim.id } }),
          ),
        );
      const rest = claims.length > links.length ? `and ${claims.length - links.length} more` : null;
      return [
        tag("span", {}, tag("code", {}, id), " ", self ? badge("this one", "plain") : null),
        claims.length > 0 ? tag("div", { class: "controls" }, ...links, rest) : "–",
      ];
    });
    return [table("Sessions", ["Session", "Claims"], rows)];
  },
};

/** Only a handle from `connect` knows how its exchanges are going. */
function connection({ device, sync }: Partial<Connected>): Record<string, Content> {
  const state = sync?.get().value;
  if (!state) return {};
  return {
    Device: device,
    "Unsent events": state.unsent,
    "Last contact": state.lastContactAt?.toLocaleString() ?? "Never",
    Problem: state.problem && badge(state.problem, "bad"),
  };
}

export const storage: View = {
  polls: true,
  async draw({ db, status }) {
    // Plain http has no navigator.storage.
    const { usage, quota } = (await navigator.storage?.estimate()) ?? {};
    return [
      facts({
        "Store id": tag("code", {}, db.id),
        ...connection(db),
        "Used by this origin": usage === undefined ? "Not reported" : describeBytes(usage),
        Quota: quota === undefined ? "Not reported" : describeBytes(quota),
        Persistent: status.persisted ? "Yes" : "No: the browser may evict this store",
        "Web Locks": status.webLocks ? "Yes" : "No: a dead tab is found only by its silence",
      }),
      ...pastHalts(status),
    ];
  },
};
