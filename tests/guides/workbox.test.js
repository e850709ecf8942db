import assert from "node:assert/strict";
import { browserTest } from "../support/index.js";
import { eventually } from "../support/site.js";
import { bundle, filesOf, inChromium, serveApi, servePage } from "./support.js";

const TAKE_OVER = `self.addEventListener("install", () => self.skipWaiting());
  self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));`;
const files = {
  ...filesOf("workbox"),
  // The old worker replays when it is asked, in place of a sync event, whose time the browser would choose.
  "old-worker.js": `import { BackgroundSyncPlugin } from "workbox-background-sync";
    import { registerRoute } from "workbox-routing";
    import { NetworkOnly } from "workbox-strategies";
    let queue;
    const plugin = new BackgroundSyncPlugin("sales", { forceSyncFallback: true, onSync: (given) => ({ queue } = given) });
    registerRoute(({ url }) => url.pathname === "/api/sales", new NetworkOnly({ plugins: [plugin] }), "POST");
    self.addEventListener("message", async ({ source }) => {
      await queue.replayRequests();
      source.postMessage(await queue.size());
    });`,
};
const [oldWorker, newWorker, page] = await Promise.all(
  ["old-worker.js", "service-worker.js", "page.js"].map((entry) => bundle(files, entry)),
);

/** Deploys a service worker, and waits until it is active and controls the tab. */
async function deploy({ server }, tab, script) {
  server.route("/worker.js", `${script}\n${TAKE_OVER}`);
  await tab.run(async () => {
    const changed = new Promise((resolve) =>
      navigator.serviceWorker.addEventListener("controllerchange", resolve),
    );
    const registration = await navigator.serviceWorker.getRegistration();
    await (registration ? registration.update() : navigator.serviceWorker.register("/worker.js"));
    await changed;
  });
  await tab.waitFor(() => navigator.serviceWorker.controller.state === "activated");
}

/** Posts each sale as the old page does, and expects it to fail. */
async function failToPost(tab, ...sales) {
  for (const sale of sales) {
    const posting = tab.run(
      async (sale) => void (await fetch("/api/sales", { method: "POST", body: JSON.stringify(sale) })),
      sale,
    );
    await assert.rejects(posting);
  }
}

/** An old tab whose sales wait in Workbox's queue, and a server that cannot be reached. */
async function withBacklog(context, ...sales) {
  const api = serveApi(context.server, "/api/sales");
  servePage(context.server, "/new", page);
  const tab = await context.newTab("/");
  await deploy(context, tab, oldWorker);
  api.status = 0;
  await failToPost(tab, ...sales);
  assert.equal(await tab.run(countInWorkbox), sales.length);
  return { api, tab };
}

async function countInWorkbox() {
  const database = await (await import("idb")).openDB("workbox-background-sync");
  return database.count("requests").finally(() => database.close());
}

const unsentIn = (tab) =>
  tab.run(async () => {
    globalThis.db ??= await counterfoil.open("shop");
    return (await db.queue("outbox").counts()).unfinished;
  });

browserTest("Workbox drops a request that the server answers with 500", inChromium, async (context) => {
  const { api, tab } = await withBacklog(context, "tea");
  api.status = 500;
  const left = await tab.run(() => {
    navigator.serviceWorker.controller.postMessage("replay");
    return new Promise((resolve) => {
      navigator.serviceWorker.onmessage = ({ data }) => resolve(data);
    });
  });
  assert.deepEqual([left, api.stored], [0, []]);
});

browserTest("Workbox's backlog, an old tab's requests and a new page's all arrive once", async (context) => {
  const { api, tab } = await withBacklog(context, "tea", "cake");
  await tab.run(async () => {
    const database = await (await import("idb")).openDB("workbox-background-sync");
    const [first] = await database.getAll("requests");
    await database.put("requests", { ...first, timestamp: first.timestamp - 30 * 86_400_000 });
    database.close();
  });
  await deploy(context, tab, newWorker);
  await failToPost(tab, "soup");
  assert.deepEqual([await tab.run(countInWorkbox), await unsentIn(tab)], [0, 3]);

  api.status = 500;
  const postsBefore = api.posts;
  const newPage = await context.newTab("/new");
  await newPage.run(() => app.send(new Request("/api/sales", { method: "POST", body: '"pie"' })));
  await eventually(() => api.posts > postsBefore, true);
  api.status = 201;
  await eventually(() => unsentIn(tab), 0);
  assert.deepEqual(
    api.stored.filter((sale) => sale !== "pie"),
    ["tea", "cake", "soup"],
  );
  assert.equal(api.stored.length, 4);
});

browserTest(
  "a move that is cut short is finished by the next page, and doubles nothing",
  inChromium,
  async (context) => {
    const { api, tab } = await withBacklog(context, "tea", "tea");
    api.status = 201;
    api.posts = 0;
    const failingOnce = `const deleteRecord = IDBObjectStore.prototype.delete;
    IDBObjectStore.prototype.delete = function (key) {
      if (this.name !== "requests") return deleteRecord.call(this, key);
      IDBObjectStore.prototype.delete = deleteRecord;
      throw new Error("The worker stopped");
    };`;
    await deploy(context, tab, failingOnce + newWorker);
    assert.deepEqual([await tab.run(countInWorkbox), await unsentIn(tab)], [2, 1]);

    await context.newTab("/new");
    await eventually(() => tab.run(countInWorkbox), 0);
    await eventually(() => unsentIn(tab), 0);
    assert.deepEqual([api.posts, api.stored], [3, ["tea", "tea"]]);
  },
);

browserTest("the worker sends the backlog with no new page open", inChromium, async (context) => {
  const { api, tab } = await withBacklog(context, "tea", "cake");
  api.status = 201;
  await deploy(context, tab, newWorker);
  await eventually(() => api.stored, ["tea", "cake"]);
});
