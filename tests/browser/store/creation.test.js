// How a store begins and ends: `onCreate`, wipes and `destroy`.

import assert from "node:assert/strict";
import { exchangeAsks } from "../../support/asks.js";
import { holdClock } from "../../support/clock.js";
import { storeDatabases } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

/** Opens the store with an `onCreate` that advances the counter to `last`, and says whether it ran. */
async function openAt(name, last, options) {
  let created = false;
  const onCreate = async (fresh) => {
    created = true;
    await fresh.sequence("ids").advance({}, last);
  };
  globalThis.db = await counterfoil.open(name, { onCreate, ...options });
  return { created, id: db.id };
}

/** Starts `opening`, and resolves once its `onCreate` has drawn a number and waits for `proceed()`. */
function openHalfway(name) {
  return new Promise((halfway) => {
    const onCreate = async (fresh) => {
      await fresh.sequence("ids").next();
      await new Promise((proceed) => {
        globalThis.proceed = proceed;
        halfway(fresh.id);
      });
      await fresh.sequence("ids").reserve({}, 49);
    };
    globalThis.opening = counterfoil.open(name, { onCreate }).then(
      () => "opened",
      (error) => error.code,
    );
  });
}

const next = () => db.sequence("ids").next();

browserTest("onCreate runs once among tabs that open at the same moment", async ({ newTabs, store }) => {
  const tabs = await newTabs(3);
  const opened = await Promise.all(tabs.map((tab) => tab.run(openAt, store, 100)));
  assert.equal(opened.filter(({ created }) => created).length, 1);
  assert.equal(new Set(opened.map(({ id }) => id)).size, 1);
  assert.deepEqual((await Promise.all(tabs.map((tab) => tab.run(next)))).sort(), [101, 102, 103]);
  await tabs[0].reload();
  assert.deepEqual(await tabs[0].run(openAt, store, 500), { created: false, id: opened[0].id });
  assert.notEqual((await tabs[0].run(openAt, `${store} too`, 1)).id, opened[0].id);
});

browserTest("other tabs wait for onCreate, even those that pass none", async ({ newTabs, store }) => {
  const [creator, other] = await newTabs(2);
  await creator.run(openHalfway, store);
  await other.run(async (name) => {
    globalThis.drawing = counterfoil.open(name).then((db) => db.sequence("ids").next());
    // By the time that another store has opened and been written, an open that did not wait has too.
    await (await counterfoil.open(`${name} too`)).sequence("ids").next();
  }, store);
  await creator.run(() => proceed());
  assert.equal(await other.run(() => drawing), 51);
});

browserTest(
  "an onCreate that throws fails the open, keeps its writes, and runs again",
  async ({ newTab, store }) => {
    const tab = await newTab();
    const [same, id, code] = await tab.run(async (name) => {
      const thrown = new Error("offline");
      let kept;
      const onCreate = async (fresh) => {
        kept = fresh;
        await fresh.sequence("ids").advance({}, 70);
        throw thrown;
      };
      const error = await counterfoil.open(name, { onCreate }).catch((error) => error);
      return [
        error === thrown,
        kept.id,
        await kept
          .sequence("ids")
          .next()
          .catch((error) => error.code),
      ];
    }, store);
    assert.deepEqual([same, code], [true, "CLOSED"]);
    assert.deepEqual(await tab.run(openAt, store, 5), { created: true, id });
    assert.equal(await tab.run(next), 71);
  },
);

browserTest("onCreate may use transactions and queues", async ({ newTab, store }) => {
  const tab = await newTab();
  const payload = await tab.run(async (name) => {
    const onCreate = (fresh) => fresh.transaction((tx) => fresh.queue("jobs").add("register", { tx }));
    return (await (await counterfoil.open(name, { onCreate })).queue("jobs").claim()).payload;
  }, store);
  assert.equal(payload, "register");
});

browserTest("a waiting tab takes over when the creating tab closes", async ({ newTabs, store }) => {
  const [creator, heir] = await newTabs(2);
  const id = await creator.run(openHalfway, store);
  const inheriting = heir.run(openAt, store, 100, { unresponsiveAfterMs: 3_600_000 });
  await creator.close();
  assert.deepEqual(await inheriting, { created: true, id });
  assert.equal(await heir.run(next), 101);
});

browserTest("a slow but healthy onCreate is not taken over", async ({ newTabs, store }) => {
  const [creator, other] = await newTabs(2);
  await creator.run(openHalfway, store);
  await holdClock(other);
  const waiting = other.run(openAt, store, 100, { unresponsiveAfterMs: 6_000, busyTimeoutMs: Infinity });
  await exchangeAsks(other, creator, 18);
  await creator.run(() => proceed());
  assert.equal((await waiting).created, false);
});

browserTest(
  "a frozen creator is taken over, and writes nothing when it wakes",
  { browsers: ["chromium"] },
  async ({ newTabs, store }) => {
    const [creator, heir] = await newTabs(2);
    const id = await creator.run(openHalfway, store);
    await creator.freeze();
    assert.deepEqual(await heir.run(openAt, store, 100, { unresponsiveAfterMs: 500 }), { created: true, id });
    await creator.resume();
    await creator.run(() => proceed());
    assert.notEqual(await creator.run(() => opening), "opened");
    assert.equal(await heir.run(next), 101);
  },
);

browserTest(
  "without Web Locks onCreate runs once, and silence hands it on",
  { browsers: ["chromium", "firefox"] },
  async ({ newTabs, server, store }) => {
    const [creator, ...heirs] = await newTabs(3, server.insecureOrigin);
    await creator.run(openHalfway, store);
    const opening = heirs.map((heir) => heir.run(openAt, store, 100, { unresponsiveAfterMs: 3_000 }));
    await creator.close();
    assert.deepEqual((await Promise.all(opening)).map(({ created }) => created).sort(), [false, true]);
  },
);

const wipes = {
  destroy: { wipe: (tab, store) => tab.run((name) => counterfoil.destroy(name), store) },
  "deleting the database": {
    wipe: (tab, store) =>
      tab.run(async (name) => (await import("idb")).deleteDB(`counterfoil:${name}`), store),
  },
  "clearing site data": {
    browsers: ["chromium"],
    async wipe(tab, _, origin) {
      await (await tab.devtools()).send("Storage.clearDataForOrigin", { origin, storageTypes: "all" });
    },
  },
};

for (const [how, { wipe, browsers }] of Object.entries(wipes)) {
  browserTest(
    `after ${how}, an open tab gets STORE_LOST and the next open runs onCreate`,
    { browsers },
    async ({ newTabs, server, store }) => {
      const [tab, other] = await newTabs(2);
      const { id } = await tab.run(openAt, store, 100);
      await tab.run(async () => {
        globalThis.cached = db.sequence("cached", { cache: 10 });
        await cached.next();
        const jobs = db.queue("jobs");
        await jobs.add("upload");
        globalThis.claim = await jobs.claim();
        globalThis.waits = [jobs.claim({ waitMs: Infinity }), jobs.settled(1)].map((wait) =>
          wait.catch((error) => error.code),
        );
        await jobs.counts();
      });
      await wipe(other, store, server.origin);

      assert.deepEqual(await tab.run(() => Promise.all(waits)), ["STORE_LOST", "STORE_LOST"]);
      assert.equal(await tab.run(() => claim.signal.reason.code), "STORE_LOST");
      const tryEverything = async () => {
        const calls = [
          cached.next(),
          db.series("invoices").issue(),
          db.queue("jobs").counts(),
          db.transaction(() => {}),
          claim.complete(),
        ];
        return new Set(await Promise.all(calls.map((call) => call.catch((error) => error.code))));
      };
      assert.deepEqual(await tab.run(tryEverything), new Set(["STORE_LOST"]));
      assert.deepEqual(await other.run(storeDatabases), [], "only open makes a database");

      const fresh = await other.run(openAt, store, 500);
      assert.deepEqual([fresh.created, fresh.id === id], [true, false]);
      assert.deepEqual(await tab.run(tryEverything), new Set(["STORE_LOST"]));
      assert.equal(await other.run(next), 501);
      await tab.run(() => db.close());
    },
  );
}

browserTest(
  "a store that was emptied and made anew with no event is still lost to old handles",
  async ({ newTabs, store }) => {
    const [tab, other] = await newTabs(2);
    await tab.run(openAt, store, 100);
    await other.run(
      async (name) => (await (await import("idb")).openDB(`counterfoil:${name}`)).clear("counterfoil"),
      store,
    );
    assert.equal((await other.run(openAt, store, 0)).created, true);
    await assert.rejects(tab.run(next), { code: "STORE_LOST" });
  },
);

browserTest(
  "destroy touches only its own store, and accepts one that is not there",
  async ({ newTab, store }) => {
    const tab = await newTab();
    await tab.run(openAt, store, 100);
    await tab.run((name) => counterfoil.destroy(`${name} too`), store);
    assert.equal(await tab.run(next), 101);
    assert.deepEqual(await tab.run(storeDatabases), [`counterfoil:${store}`]);
  },
);

browserTest(
  "a store that was made without onCreate gets it later, unless it has drawn a number",
  async ({ newTabs, store }) => {
    const [tab, early] = await newTabs(2);
    await early.run(async (name) => {
      await (await counterfoil.open(name)).queue("uploads").drain(() => {});
      await (await counterfoil.open(`${name} in use`)).sequence("ids").next();
    }, store);
    assert.equal((await tab.run(openAt, store, 100)).created, true);
    assert.equal(await tab.run(next), 101);
    assert.equal((await tab.run(openAt, `${store} in use`, 100)).created, false);
  },
);

browserTest(
  "a store asks to be kept where that shows no prompt, and waits for no answer",
  async ({ browser, newTab, store }) => {
    const asked = await (await newTab()).run(async (name) => {
      const asked = [];
      for (const persist of [undefined, true, false]) {
        const storage = { persist: () => new Promise(() => asked.push(String(persist))) };
        Object.defineProperty(navigator, "storage", { value: storage, configurable: true });
        const db = await counterfoil.open(name, { persist });
        await db.sequence("ids").next();
        await db.close();
      }
      return asked;
    }, store);
    assert.deepEqual(asked, browser.name === "firefox" ? ["true"] : ["undefined", "true"]);
  },
);
