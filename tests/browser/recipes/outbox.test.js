// Runs the code of docs/guides/outbox.md.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { holdRequestLimits } from "../../support/clock.js";
import { deferred } from "../../support/deferred.js";
import { browserTest, codeBlock } from "../../support/index.js";
import { serveReceipts } from "../../support/receipts.js";
import { joinedTabs, pick } from "../../support/sessions.js";

const recipe = (name) => codeBlock("docs/guides/outbox.md", name);
const answer = (status, headers, body) => (response) => response.writeHead(status, headers).end(body);

browserTest(
  "the outbox delivers every job through a redirect, a 404, a 401 with a reload, and a request that hangs",
  async ({ newTab, server }) => {
    const [stored, hung] = [new Map(), deferred()];
    const mishaps = [answer(302, { Location: "/list.json" }), answer(404)];
    let isSignedIn = false;
    server.route("/list.json", "[]");
    server.route("/api/receipts", async (request, response) => {
      const { text } = await json(request);
      if (mishaps.length > 0) return mishaps.shift()(response);
      if (isSignedIn) stored.set(request.headers["idempotency-key"], text);
      answer(isSignedIn ? 201 : 401)(response);
    });
    server.route("/upload.js", recipe("upload.js"));
    server.route("/app.js", `${recipe("app.js")}export { db, outbox };`);
    const tab = await newTab();
    await tab.run(async () => {
      const { db, outbox } = await import("/app.js");
      for (const text of ["b", "c"]) await outbox.add({ text });
      await new Promise((resolve) =>
        db.live(() => outbox.isPaused()).subscribe(({ value }) => value && resolve()),
      );
    });

    await tab.reload();
    isSignedIn = true;
    mishaps.push(hung.resolve);
    await holdRequestLimits(tab);
    // The example adds its own job again as it loads.
    await tab.run(() => import("/app.js").then(() => {}));
    await hung.promise;
    const states = await tab.run(async () => {
      endLimits();
      const { outbox } = await import("/app.js");
      return Promise.all([1, 2, 3, 4].map(async (id) => (await outbox.settled(id)).state));
    });
    assert.deepEqual(states, Array(4).fill("done"));
    assert.deepEqual([...stored.values()].sort(), ["One tea", "One tea", "b", "c"]);
  },
);

/** A tab that has sold `sales` times and uploads with the recipe. */
async function uploadingTab(context, sales, timeoutMs) {
  const [tab] = await joinedTabs(context, 1, { queue: { backoff: { baseMs: 5, maxMs: 20 } } });
  await tab.run(
    async (sales, timeoutMs) => {
      const { uploader } = await import("/upload.js");
      for (let sale = 0; sale < sales; sale++) await db.series("receipts").issue({}, { enqueue: jobs });
      globalThis.signedOut = new Promise((onSignedOut) => {
        jobs.work(uploader(jobs, { onSignedOut }), { requireOnline: true, timeoutMs });
      });
    },
    sales,
    timeoutMs,
  );
  return tab;
}

browserTest("an upload outlasts a 500, a portal's page and a dropped connection", async (context) => {
  const requests = serveReceipts(context.server, [
    answer(500),
    answer(200, { "Content-Type": "text/html" }, "<h1>Sign in to Hotel Wi-Fi</h1>"),
    answer(200, { "Content-Type": "application/json" }, '{ "error": "Try later" }'),
    (response) =>
      response.writeHead(200, { "Content-Type": "application/json" }).write("{", () => response.destroy()),
  ]);
  const job = await (await uploadingTab(context, 1)).run(() => jobs.settled(1));
  assert.deepEqual(pick(job, "state", "failures"), { state: "done", failures: 4 });
  assert.deepEqual(
    requests.map(({ uid }) => uid),
    Array(5).fill(job.uid),
  );
});

browserTest("an upload that gets no answer is given up and tried again", async (context) => {
  const requests = serveReceipts(context.server, [() => {}]);
  const job = await (await uploadingTab(context, 1, 1_000)).run(() => jobs.settled(1));
  assert.equal(job.state, "done");
  assert.match(job.lastError.message, /ran past 1000 ms/);
  assert.ok(requests.length > 1);
});

browserTest("after a 401 and a sign-in the uploads go on, with nothing spent", async (context) => {
  const requests = serveReceipts(context.server, [answer(401)]);
  const tab = await uploadingTab(context, 2);
  await tab.run(() => signedOut.then(() => jobs.resume()).then(() => jobs.settled(2)));
  assert.deepEqual(
    requests.map(({ text }) => text),
    ["1", "1", "2"],
  );
  assert.equal((await tab.run(() => jobs.get(1))).failures, 0);
});

browserTest("no upload leaves before the Retry-After of a 429 has passed", async (context) => {
  const requests = serveReceipts(context.server, [answer(429, { "Retry-After": "1" })]);
  await (await uploadingTab(context, 2)).run(() => jobs.settled(1));
  assert.ok(requests[1].at - requests[0].at >= 990);
});

browserTest(
  "a 409 says that the first try is still running, so the upload is tried again",
  async (context) => {
    serveReceipts(context.server, [answer(409)]);
    const job = await (await uploadingTab(context, 1)).run(() => jobs.settled(1));
    assert.deepEqual(pick(job, "state", "failures"), { state: "done", failures: 1 });
  },
);

browserTest("a 422 keeps its job for a person to look at, and the others go on", async (context) => {
  serveReceipts(context.server, [answer(422, {}, "Receipt 1 exists")]);
  const tab = await uploadingTab(context, 2);
  const [refused, next] = await tab.run(() => Promise.all([jobs.settled(1), jobs.settled(2)]));
  assert.deepEqual(
    [refused.state, refused.lastError.details.body, next.state],
    ["dead", "Receipt 1 exists", "done"],
  );
});
