// A node:test reporter that passes a worker's results to the process that started it.

import { inspect } from "node:util";

/** @typedef {{ kind: "passed" | "failed" | "skipped" | "note" | "file ended", text: string }} Report */

/** @param {Report["kind"]} kind */
function send(kind, text = "") {
  process.send?.({ kind, text });
}

/** @param {AsyncIterable<import("node:test/reporters").TestEvent>} events */
export default async function* report(events) {
  for await (const { type, data } of events) {
    if (type === "test:diagnostic") {
      // Outside any file come the totals, and errors that a test caused after it had ended.
      if (data.nesting > 0) send("note", data.message);
      else if (/^(Error|Warning)/.test(data.message)) send("failed", data.message);
    }
    if (type !== "test:pass" && type !== "test:fail") continue;

    const title = `${data.name} (${Math.round(data.details.duration_ms)} ms)`;
    if (type === "test:fail") {
      const { error } = data.details;
      const isExplained = Reflect.get(error, "failureType") === "subtestsFailed";
      if (!isExplained) send("failed", `${title}\n${inspect(error.cause ?? error)}`);
    } else if (data.details.type !== "suite") send(data.skip ? "skipped" : "passed", title);
    if (data.nesting === 0 && data.details.type === "suite") send("file ended");
  }
  yield "";
}
