// Runs the code of docs/guides/queues.md.

import assert from "node:assert/strict";
import { browserTest, codeBlock } from "../../support/index.js";

const recipe = (name) => codeBlock("docs/guides/queues.md", name);

browserTest("the short examples do what their comments say", async ({ newTab, server }) => {
  const code = [
    ...["first-queue.js", "edits.js"].map(recipe),
    codeBlock("docs/guides/outbox.md", "sell.js"),
    "export { outbox };",
  ];
  server.route("/examples.js", code.join("\n"));
  const seen = await (await newTab()).run(async () => {
    const logged = [];
    console.log = (line) => logged.push(line);
    const { outbox } = await import("/examples.js");
    const { items } = await outbox.list({ state: "ready" });
    return { logged, ready: items.map(({ payload }) => payload.data?.item ?? payload.text) };
  });
  assert.deepEqual(seen, { logged: ["sent tea"], ready: ["Dear Sam", "tea"] });
});
