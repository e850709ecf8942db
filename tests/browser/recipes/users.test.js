// The recipe for a store for each signed-in user, from docs/guides/outbox.md.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { serveReceipts } from "../../support/receipts.js";
import { loadRecipe } from "../../support/recipes.js";

async function recipeTab({ newTab, server }) {
  const tab = await newTab();
  await loadRecipe(tab, server, "docs/guides/outbox.md", "A store for each signed-in user");
  return tab;
}

/** Sets the cookie that all tabs share, as a site's sign-in does. */
async function signIn(id, token) {
  Reflect.set(document, "cookie", `user=${id}`);
  globalThis.signedOut = Promise.withResolvers();
  globalThis.session = await recipe.signIn({ id, token }, signedOut.resolve);
}

const upload = async (text) => void (await session.uploads.settled((await session.uploads.add({ text })).id));
const senders = (requests) =>
  requests.map(({ text, headers }) => [text, headers.authorization, headers.cookie]);

browserTest("a tab left open never uploads as the user who signed in next", async (context) => {
  const requests = serveReceipts(context.server, []);
  const [first, second] = [await recipeTab(context), await recipeTab(context)];
  await first.run(signIn, "day", "day-token");
  await second.run(signIn, "night", "night-token");
  await first.run(upload, "tea");
  await second.run(upload, "cake");
  assert.deepEqual(senders(requests), [
    ["tea", "Bearer day-token", undefined],
    ["cake", "Bearer night-token", undefined],
  ]);
});

browserTest(
  "an expired token signs out every tab, so that none pauses the uploads again",
  async (context) => {
    const requests = serveReceipts(context.server, [(response) => response.writeHead(401).end()]);
    const [first, second] = [await recipeTab(context), await recipeTab(context)];
    for (const tab of [first, second]) await tab.run(signIn, "day", "expired");
    await first.run(() => session.uploads.add({ text: "tea" }).then(() => signedOut.promise));
    await second.run(() => signedOut.promise);
    // Handles close before the sign-out is stored, and it shuts out one that opens in between.
    await first.waitFor(async () => {
      const { records } = await import("/support/faults.js");
      return (await records("shop:day")).some(({ key }) => key[0] === "o");
    });
    await first.run(signIn, "day", "renewed");
    await first.run(upload, "cake");
    assert.deepEqual(
      requests.map(({ headers }) => headers.authorization),
      ["Bearer expired", "Bearer renewed", "Bearer renewed"],
    );
  },
);

browserTest("a user's unfinished uploads wait for that user's next token", async (context) => {
  const requests = serveReceipts(context.server, [(response) => response.writeHead(401).end()]);
  const [stale, fresh] = [await recipeTab(context), await recipeTab(context)];
  await stale.run(signIn, "day", "expired");
  await stale.run(() => session.uploads.add({ text: "tea" }).then(() => signedOut.promise));
  await fresh.run(signIn, "night", "night-token");
  await fresh.run(upload, "cake");
  await fresh.run(() => session.signOut());
  await fresh.run(signIn, "day", "renewed");
  await fresh.run(() => session.uploads.settled(1));
  assert.deepEqual(senders(requests), [
    ["tea", "Bearer expired", undefined],
    ["cake", "Bearer night-token", undefined],
    ["tea", "Bearer renewed", undefined],
  ]);
});
