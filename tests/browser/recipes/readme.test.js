import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { holdRequestLimits } from "../../support/clock.js";
import { deferred } from "../../support/deferred.js";
import { browserTest, codeBlock } from "../../support/index.js";

browserTest("the README's example uploads its invoice, again after a failure", async ({ newTab, server }) => {
  const uploads = [];
  const retried = new Promise((resolve) =>
    server.route("/invoices", async (request, response) => {
      const { "idempotency-key": uid, "content-type": type } = request.headers;
      uploads.push({ uid, type, invoice: await json(request) });
      response.writeHead(uploads.length === 1 ? 500 : 201).end();
      if (uploads.length === 2) resolve();
    }),
  );
  server.route("/till.js", `${codeBlock("README.md", "till.js")}export { invoice, outbox };`);
  const tab = await newTab();
  const { text, date, job } = await tab.run(async () => {
    const { invoice, outbox } = await import("/till.js");
    return { ...invoice, job: await outbox.settled(invoice.jobId) };
  });
  await retried;

  assert.equal(text, `INV-${date.slice(0, 4)}-A-00001`);
  assert.deepEqual([job.state, job.failures], ["done", 1]);
  const sent = uploads.map(({ uid, type, invoice }) => [uid, type, invoice.text, invoice.data]);
  assert.deepEqual(sent, Array(2).fill([`"${job.uid}"`, "application/json", text, { total: 1250 }]));
});

browserTest(
  "the README's example delivers every sale through a redirect, a 404, a 401 with a reload, and a request that hangs",
  async ({ newTab, server }) => {
    const [stored, hung] = [new Set(), deferred()];
    const answer = (status, headers) => (response) => response.writeHead(status, headers).end();
    const mishaps = [answer(302, { Location: "/list.json" }), answer(404)];
    let isSignedIn = false;
    server.route("/list.json", "[]");
    server.route("/invoices", async (request, response) => {
      const { text } = await json(request);
      if (mishaps.length > 0) return mishaps.shift()(response);
      if (isSignedIn) stored.add(text);
      answer(isSignedIn ? 201 : 401)(response);
    });
    server.route("/till.js", `${codeBlock("README.md", "till.js")}export { db, invoices, outbox };`);
    const tab = await newTab();
    await tab.run(async () => {
      const { db, invoices, outbox } = await import("/till.js");
      for (const ref of ["b", "c"]) await invoices.issue({ type: "A" }, { ref, enqueue: outbox });
      await new Promise((resolve) =>
        db.live(() => outbox.isPaused()).subscribe(({ value }) => value && resolve()),
      );
    });

    await tab.reload();
    isSignedIn = true;
    mishaps.push(hung.resolve);
    await holdRequestLimits(tab);
    await tab.run(() => import("/till.js").then(() => {}));
    await hung.promise;
    const states = await tab.run(async () => {
      endLimits();
      const { outbox } = await import("/till.js");
      return Promise.all([1, 2, 3].map(async (id) => (await outbox.settled(id)).state));
    });
    assert.deepEqual([states, stored.size], [["done", "done", "done"], 3]);
  },
);
