// Runs the code of docs/guides/workflows.md, but for the upload that tests/tus runs.

import assert from "node:assert/strict";
import { json, text } from "node:stream/consumers";
import { browserTest } from "../../support/index.js";
import { loadRecipe } from "../../support/recipes.js";
import { joinedTabs } from "../../support/sessions.js";

const quickRetries = { backoff: { baseMs: 1, maxMs: 5 } };

async function tabWith(context, name, page = "docs/guides/workflows.md") {
  const [tab] = await joinedTabs(context, 1, { queue: quickRetries });
  await loadRecipe(tab, context.server, page, name);
  return tab;
}

browserTest("a form's photos go under the server's id, through faults and a reload", async (context) => {
  const [forms, photos] = [new Map(), new Map()];
  const faults = [
    (response) => response.writeHead(200).end("<h1>Sign in to Hotel Wi-Fi</h1>"),
    (response) => response.writeHead(500).end(),
  ];
  let onStall;
  const stalled = new Promise((resolve) => {
    onStall = resolve;
  });
  const photoFaults = [() => onStall(), (response) => response.writeHead(503).end()];
  const receive = (stored, read, faults, id) => async (request, response) => {
    stored.set(request.headers["idempotency-key"], await read(request));
    (faults.shift() ?? (() => response.end(JSON.stringify({ id }))))(response);
  };
  context.server.route("/api/forms", receive(forms, json, faults, "site 7"));
  context.server.route("/api/forms/site 7/photos", receive(photos, text, photoFaults, 0));

  const first = await tabWith(context, "field-app.js");
  await first.run(async (options) => {
    await db.queue("uploads", options).counts();
    const files = ["roof", "wall", "door"].map((name) => new File([name], `${name}.jpg`));
    await recipe.startUploads(db).submit("visit 1", { inspector: 12 }, files);
  }, quickRetries);
  await stalled;
  await first.reload();
  const second = await tabWith(context, "field-app.js");
  await second.run(async () => {
    const { unsent } = recipe.startUploads(db);
    await until(async () => (await unsent("visit 1")).length === 0);
  });
  assert.deepEqual([...forms.values()], [{ inspector: 12 }]);
  assert.deepEqual([...photos.values()].sort(), ["door", "roof", "wall"]);
});

browserTest("a refused form holds its photos back, and is discarded with them", async (context) => {
  context.server.route("/api/forms", (_, response) => response.writeHead(422).end("No such site"));
  const seen = await (await tabWith(context, "field-app.js")).run(async () => {
    const { submit, unsent, discard } = recipe.startUploads(db);
    await submit("visit 1", { inspector: 12 }, [new Blob(["roof"]), new Blob(["wall"])]);
    await db.queue("uploads").settled(1);
    const held = (await unsent("visit 1")).map(({ state, lastError }) => [
      state,
      lastError?.details.body ?? "",
    ]);
    await discard("visit 1");
    return { held, left: await unsent("visit 1") };
  });
  assert.deepEqual(seen.held, [
    ["dead", "No such site"],
    ["blocked", ""],
    ["blocked", ""],
  ]);
  assert.deepEqual(seen.left, []);
});

browserTest("events arrive in order at a server that accepts only a prefix", async (context) => {
  const [requests, answers] = [[], [2, 0, "portal", 5, 1, 5]];
  context.server.route("/api/events", async (request, response) => {
    const events = await json(request);
    requests.push(events.map(({ payload }) => payload).join(""));
    response.end(JSON.stringify({ accepted: answers.shift() }));
  });
  const seen = await (await tabWith(context, "events.js")).run(async () => {
    await jobs.addMany([..."abcdefghij"].map((payload) => ({ payload, group: "log" })));
    jobs.workBatches(recipe.eventSender(jobs), { size: 5 });
    await jobs.settled(10);
    const { items } = await jobs.list({ state: "done" });
    return { failures: items.map(({ failures }) => failures).join(""), reported: reported() };
  });
  assert.deepEqual(requests, ["abcde", "cdefg", "cdefg", "cdefg", "hij", "ij"]);
  assert.deepEqual(seen, { failures: "0030000010", reported: [] });
});

browserTest(
  "a batch of events outlasts a redirect, a 400 and a 401, with one attempt each",
  async (context) => {
    const [statuses, stored] = [[302, 400, 401], []];
    context.server.route("/accepted.json", '{ "accepted": 9 }');
    context.server.route("/api/events", async (request, response) => {
      const events = await json(request);
      if (statuses.length > 0)
        return response.writeHead(statuses.shift(), { Location: "/accepted.json" }).end();
      stored.push(...events.map(({ payload }) => payload));
      response.end(JSON.stringify({ accepted: events.length }));
    });
    await (await tabWith(context, "events.js")).run(async () => {
      const events = db.queue("jobs", { maxAttempts: 1 });
      await events.addMany([..."abc"].map((payload) => ({ payload, group: "log" })));
      events.workBatches(recipe.eventSender(events), { size: 5 });
      await until(async () => (await events.health()).dead > 0 || (await events.get(3)).state === "done");
    });
    assert.deepEqual(stored, ["a", "b", "c"]);
  },
);

browserTest("a refused job is corrected from its details, and keeps its place", async (context) => {
  const seen = await (await tabWith(context, "correct.js", "docs/guides/queues.md")).run(async () => {
    await jobs.addMany([{ amount: "5" }, { amount: 6 }].map((payload) => ({ payload, group: "till" })));
    const refused = await jobs.claim();
    await refused.fail("Refused", { retry: false, details: { field: "amount" } });
    await recipe.correct(db, jobs, "till", (payload, { field }) => ({ [field]: Number(payload[field]) }));
    const sent = [];
    await jobs.drain(({ payload, uid }) => void sent.push([payload.amount, uid === refused.uid]));
    return sent;
  });
  assert.deepEqual(seen, [
    [5, false],
    [6, false],
  ]);
});
