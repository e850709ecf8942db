import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";

/** A tab whose store lives in the database of `app`, a plain IDBDatabase that `connect(version)` replaces. */
async function openApp(newTab) {
  const tab = await newTab();
  await tab.run(async () => {
    const { openDB, unwrap } = await import("idb");
    globalThis.openDatabase = async (name, version, stores) => {
      const upgrade = (database) => {
        for (const [store, options] of Object.entries(stores)) {
          if (!database.objectStoreNames.contains(store)) database.createObjectStore(store, options);
        }
      };
      return unwrap(await openDB(name, version, { upgrade }));
    };
    globalThis.connect = async (version) => {
      globalThis.app?.close();
      globalThis.app = await openDatabase("app", version, { sales: {}, counterfoil: {} });
    };
    globalThis.ended = (tx) =>
      new Promise((resolve) => {
        for (const type of ["complete", "abort"]) tx.addEventListener(type, () => resolve(type));
      });
    globalThis.begin = () => app.transaction(["sales", "counterfoil"], "readwrite");
    await connect(1);
    globalThis.db = await counterfoil.open("shop", { connection: () => app });
    globalThis.ids = db.sequence("ids");
  });
  return tab;
}

browserTest("a store lives in the app's database, and leaves its connection open", async ({ newTab }) => {
  const tab = await openApp(newTab);
  const seen = await tab.run(async () => {
    const stores = await db.transaction((tx) => [...tx.objectStoreNames]);
    await ids.next();
    await db.close();
    return [stores, (await indexedDB.databases()).map(({ name }) => name).sort(), await ended(begin())];
  });
  assert.deepEqual(seen, [["counterfoil", "sales"], ["app", "counterfoil/marks/app"], "complete"]);
});

browserTest("calls commit and roll back with the app's own transaction", async ({ newTab }) => {
  const tab = await openApp(newTab);
  const outcomes = await tab.run(async () => {
    const outcomes = [];
    for (const key of ["a", "a", "b"]) {
      const tx = begin();
      const numbers = await Promise.all([ids.next({}, { tx }), db.sequence("ids").next({}, { tx })]);
      tx.objectStore("sales").add(numbers, key);
      outcomes.push(`${numbers} ${await ended(tx)}`);
    }
    return outcomes;
  });
  assert.deepEqual(outcomes, ["1,2 complete", "3,4 abort", "3,4 complete"]);
});

browserTest(
  "a call under which the app commits or aborts is written whole or not at all",
  async ({ newTab }) => {
    const tab = await openApp(newTab);
    const outcomes = await tab.run(async () => {
      const outcomes = [];
      for (const ending of ["commit", "abort"]) {
        // Ends the transaction at each point of the call in turn.
        for (let requests = 0; requests < 6; requests++) {
          const name = `${ending}${requests}`;
          const tx = begin();
          const end = ended(tx);
          const issuing = db
            .series(name)
            .issue({}, { tx, ref: "order", enqueue: name })
            .then(
              () => "issued",
              ({ code }) => code,
            );
          for (let made = 0; made < requests; made++) {
            await new Promise((onsuccess) => Object.assign(tx.objectStore("sales").get(0), { onsuccess }));
          }
          tx[ending]();
          const outcome = `${await issuing} ${await end}`;
          const counters = await db.series(name).counters();
          const documents = (await db.series(name).list()).items;
          outcomes.push([outcome, counters.length, documents.length, (await db.queue(name).counts()).ready]);
        }
      }
      return outcomes;
    });
    assert.equal(outcomes[0][0], "INVALID_ARGUMENT complete");
    assert.equal(outcomes[5][0], "issued complete");
    for (const [outcome, ...written] of outcomes) {
      assert.match(outcome, /^(issued|ABORTED|INVALID_ARGUMENT) /);
      assert.deepEqual(written, outcome === "issued complete" ? [1, 1, 1] : [0, 0, 0], outcome);
    }
  },
);

browserTest("the store carries on after the app reconnects and upgrades", async ({ newTab }) => {
  const tab = await openApp(newTab);
  const seen = await tab.run(async () => {
    await db.queue("jobs").add("upload");
    const claim = await db.queue("jobs").claim();
    const numbers = [await ids.next()];
    await connect(1);
    numbers.push(await ids.next());
    await connect(2);
    numbers.push(await ids.next({}, { tx: begin() }));
    await connect(3);
    numbers.push(await db.transaction((tx) => ids.next({}, { tx })));
    await claim.complete();
    return [numbers, (await db.queue("jobs").counts()).done];
  });
  assert.deepEqual(seen, [[1, 2, 3, 4], 1]);
});

browserTest(
  "an old tab on Dexie neither blocks a new tab's upgrade nor repeats a number",
  async ({ newTabs }) => {
    const [old, upgraded] = await newTabs(2);
    const openVersion = async (version, stores) => {
      const { default: Dexie } = await import("dexie");
      const app = new Dexie("app");
      app.version(version).stores({ counterfoil: "", ...stores });
      const db = await counterfoil.open("shop", { connection: async () => (await app.open()).backendDB() });
      globalThis.ids = db.sequence("ids");
      return ids.next();
    };
    assert.equal(await old.run(openVersion, 1, { sales: "id" }), 1);
    assert.equal(await upgraded.run(openVersion, 2, { sales: "id, day", customers: "id" }), 2);
    assert.equal(await old.run(() => ids.next()), 3);
  },
);

browserTest(
  "a connection that stays closed or fails is an error, and the next call tries again",
  async ({ newTab }) => {
    const tab = await openApp(newTab);
    const [closed, failed, number] = await tab.run(async () => {
      app.close();
      const closed = await ids.next().catch((error) => error);
      globalThis.app = Promise.reject(new Error("mine"));
      app.catch(() => {});
      const failed = await ids.next().catch((error) => error);
      globalThis.app = null;
      await connect(1);
      return [closed, failed, await ids.next()];
    });
    assert.deepEqual(
      [closed.code, failed.code, failed.cause.message, number],
      ["STORAGE", "STORAGE", "mine", 1],
    );
    assert.match(closed.message, /closed.*connection/);
  },
);

browserTest("an unfit connection is refused with what to change", async ({ newTab }) => {
  const tab = await openApp(newTab);
  const errors = await tab.run(async () => {
    const { wrap } = await import("idb");
    const { default: Dexie } = await import("dexie");
    const connections = [
      app,
      () => undefined,
      () => new Dexie("app"),
      () => wrap(app),
      () => openDatabase("bare", 1, { sales: {} }),
      () => openDatabase("keyed", 1, { counterfoil: { keyPath: "id" } }),
    ];
    return Promise.all(
      connections.map((connection) => counterfoil.open("shop", { connection }).catch((error) => error)),
    );
  });
  const advice = [
    /connection.*function/,
    /IDBDatabase/,
    /backendDB/,
    /unwrap/,
    /object store.*"counterfoil"/,
    /key path/,
  ];
  for (const [index, error] of errors.entries()) {
    assert.equal(error.code, "INVALID_ARGUMENT", String(advice[index]));
    assert.match(error.message, advice[index]);
  }
});

browserTest("an unfit tx is refused with what to change, and spends nothing", async ({ newTab }) => {
  const tab = await openApp(newTab);
  const errors = await tab.run(async () => {
    const { wrap } = await import("idb");
    const other = await openDatabase("other", 1, { counterfoil: {} });
    const unhosted = await counterfoil.open("unhosted");
    const refusal = (tx, sequence = ids) => sequence.next({}, { tx }).catch((error) => error);
    const finished = begin();
    await ended(finished);
    return {
      "INVALID_ARGUMENT readwrite": await refusal(app.transaction("counterfoil")),
      'INVALID_ARGUMENT "counterfoil"': await refusal(app.transaction("sales", "readwrite")),
      'INVALID_ARGUMENT "other"': await refusal(other.transaction("counterfoil", "readwrite")),
      "INVALID_ARGUMENT connection": await refusal(begin(), unhosted.sequence("ids")),
      "INVALID_ARGUMENT idbtrans": await refusal({ idbtrans: begin() }),
      "INVALID_ARGUMENT unwrap": await refusal(wrap(begin())),
      "INVALID_ARGUMENT finished": await refusal(finished),
    };
  });
  for (const [expected, error] of Object.entries(errors)) {
    const [code, advice] = expected.split(" ");
    assert.equal(error.code, code, expected);
    assert.ok(error.message.includes(advice), `${expected}: ${error.message}`);
  }
  assert.equal(await tab.run(() => ids.next()), 1);
});

browserTest("destroy empties our object store and leaves the app's rows", async ({ newTab }) => {
  const [tab, other] = [await openApp(newTab), await openApp(newTab)];
  const counts = await tab.run(async () => {
    await db.transaction(async (tx) => void tx.objectStore("sales").add(await ids.next({}, { tx }), "a"));
    await counterfoil.destroy("shop", { connection: () => app });
    const { wrap } = await import("idb");
    return [await wrap(app).count("sales"), await wrap(app).count("counterfoil")];
  });
  assert.deepEqual(counts, [1, 0]);
  await assert.rejects(
    other.run(() => ids.next({}, { tx: begin() })),
    { code: "STORE_LOST" },
  );
  await assert.rejects(
    tab.run(() => ids.next()),
    { code: "STORE_LOST" },
  );
});

browserTest("when the app deletes and remakes its database, the old handle is lost", async ({ newTab }) => {
  const tab = await openApp(newTab);
  const outcomes = await tab.run(async () => {
    const cached = db.sequence("cached", { cache: 10 });
    await cached.next();
    app.close();
    await (await import("idb")).deleteDB("app");
    await connect(1);
    const fresh = await counterfoil.open("shop", { connection: () => app });
    return [await cached.next().catch((error) => error.code), fresh.id === db.id];
  });
  assert.deepEqual(outcomes, ["STORE_LOST", false]);
});
