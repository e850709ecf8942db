// Runs the code of README.md.

import assert from "node:assert/strict";
import { browserTest, codeBlock } from "../../support/index.js";

/** Runs an example in a new tab, and gives the first `count` lines that it logs. */
async function logOf({ newTab, server }, name, count) {
  server.route(`/${name}`, codeBlock("README.md", name));
  return (await newTab()).run(
    (name, count) =>
      new Promise((resolve, reject) => {
        const lines = [];
        console.log = (line) => lines.push(line) === count && resolve(lines);
        import(`/${name}`).catch(reject);
      }),
    name,
    count,
  );
}

browserTest("the README's counter counts for each desk", async (context) => {
  assert.deepEqual(await logOf(context, "counter.js", 3), [1, 2, 1]);
});

browserTest("the README's queue runs its job", async (context) => {
  assert.deepEqual(await logOf(context, "queue.js", 1), ["Printing ticket A-1"]);
});
