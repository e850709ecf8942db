// The service worker of docs/guides/outbox.md. Only Chromium has sync events.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { browserTest, codeBlock } from "../../support/index.js";
import { serveReceipts } from "../../support/receipts.js";

browserTest(
  "a service worker stopped in mid-upload sends the same uid on the next sync event",
  { browsers: ["chromium"] },
  async ({ newTab, server, t }) => {
    let onStuck;
    const isStuck = new Promise((resolve) => (onStuck = resolve));
    const requests = serveReceipts(server, [undefined, onStuck]);
    // Import maps do not reach workers.
    const paths = { counterfoil: "/dist/index.js", "counterfoil/http": "/dist/http.js" };
    for (const name of ["service-worker.js", "upload.js"]) {
      const code = codeBlock("docs/guides/outbox.md", name);
      server.route(
        `/${name}`,
        code.replace(/(?<=from ")counterfoil[^"]*/g, (entry) => paths[entry]),
      );
    }

    const tab = await newTab();
    const devtools = await tab.devtools();
    const registered = new Promise((resolve) =>
      devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
        const ours = registrations.find(({ scopeURL }) => scopeURL === `${server.origin}/`);
        if (ours) resolve(ours);
      }),
    );
    await devtools.send("ServiceWorker.enable");
    await tab.run(async () => {
      const db = await counterfoil.open("shop");
      for (let sale = 0; sale < 3; sale++) await db.series("receipts").issue({}, { enqueue: "outbox" });
      await db.close();
      await navigator.serviceWorker.register("/service-worker.js", { type: "module" });
      await navigator.serviceWorker.ready;
    });
    const { registrationId } = await registered;
    const event = { origin: server.origin, registrationId, tag: "outbox", lastChance: false };

    await devtools.send("ServiceWorker.dispatchSyncEvent", event);
    await isStuck;
    await devtools.send("ServiceWorker.stopAllWorkers");
    await tab.waitFor(async () => (await navigator.locks.query()).held.length === 0);
    await devtools.send("ServiceWorker.dispatchSyncEvent", event);

    // The tab opens the store only once the service worker has done the recovery itself.
    while (requests.length < 4) await sleep(25, null, { signal: t.signal });
    const jobs = await tab.run(async () => {
      const outbox = (await counterfoil.open("shop")).queue("outbox");
      return Promise.all([1, 2, 3].map((id) => outbox.settled(id)));
    });
    assert.deepEqual(
      jobs.map(({ state, crashes }) => [state, crashes]),
      [
        ["done", 0],
        ["done", 1],
        ["done", 0],
      ],
    );
    assert.deepEqual(
      requests.map(({ uid }) => uid),
      [0, 1, 1, 2].map((index) => jobs[index].uid),
    );
  },
);
