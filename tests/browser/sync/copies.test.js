// Stores that are older copies of a device: restored, rolled back or cloned.

import assert from "node:assert/strict";
import { cpSync, lstatSync } from "node:fs";
import { Browser } from "../../support/index.js";
import { equip, officeTest } from "./support.js";

const lineage = async (office) => (await office.devices()).map(({ device, copyOf }) => [device, copyOf]);

officeTest(
  "a restored backup goes on as a new device, and sends what its source had not",
  async (context) => {
    const { office, newTill } = context;
    const tab = await newTill();
    await tab.run(() => sell().then(send));
    office.goOffline();
    await tab.run(async () => {
      globalThis.backup = await import("counterfoil/backup");
      await sell();
      await db.queue("jobs").add("mail");
      globalThis.file = await new Response(backup.backUp(db)).blob();
      await db.close();
    });
    office.goOnline();
    const found = await tab.run(async () => {
      await start({}, "spare");
      await backup.restore(db, file);
      const text = await sell();
      const { halted } = await db.status();
      return [text, db.device, halted, await db.queue("jobs").isPaused(), await send()];
    });
    assert.deepEqual(found, ["R3-1", 3, undefined, false, [0, null]]);
    assert.deepEqual(office.heard(), ["issue R1-1", "issue R1-2", "issue R3-1"]);
    assert.deepEqual((await lineage(office)).at(-1), [3, 1]);

    assert.deepEqual(await tab.run(async () => [await start(), await sell(), await send()]), [
      1,
      "R1-3",
      [0, null],
    ]);
    assert.deepEqual(office.heard().slice(3), ["issue R1-3"]);
    assert.ok((await office.devices()).every(({ doubles, missing }) => doubles + missing.length === 0));
  },
);

officeTest("a backup from before the tie is sent once it is restored", async ({ office, newPage }) => {
  const found = await (await newPage()).run(async () => {
    const { backUp, restore } = await import("counterfoil/backup");
    const old = await counterfoil.open("old");
    await old.series("receipts", { by: ["device"], format: "R{device}-{n}" }).issue({ device: 1 });
    const file = await new Response(backUp(old)).blob();
    await start();
    await restore(db, file);
    return [await sell(), await send()];
  });
  assert.deepEqual(found, ["R2-1", [0, null]]);
  assert.deepEqual(await office.texts(), ["R1-1", "R2-1"]);
});

officeTest("a rollback halts an offline store, and its new number ends the halt", async (context) => {
  const { office, newTill } = context;
  const tab = await newTill();
  await tab.run(async () => {
    globalThis.journal = db.chain("journal", { by: ["device"] });
    await sell();
    await journal.append({}, "Monday").then(send);
    globalThis.copy = await faults.records(store);
    await sell();
    await journal.append({}, "Tuesday").then(send);
  });
  office.goOffline();
  const offline = await tab.run(async () => {
    await faults.putBack(store, copy);
    return [
      await sell(),
      await faults.outcome(journal.append({}, "Wednesday")),
      (await db.status()).halted.cause,
    ];
  });
  assert.deepEqual(offline, ["HALTED", "HALTED", "rolledBack"]);
  office.goOnline();
  const online = await tab.run(async () => {
    await send();
    const { key, seq } = await journal.append({}, "Wednesday");
    return [db.device, await sell(), key, seq, await send()];
  });
  assert.deepEqual(online, [2, "R2-1", { device: 2 }, 1, [0, null]]);
  assert.deepEqual(await office.texts(), ["R1-1", "R1-2", "R2-1"]);
  assert.deepEqual(await lineage(office), [
    [1, null],
    [2, 1],
  ]);
  assert.ok((await office.devices()).every(({ brokenLink }) => brokenLink === null));
});

officeTest("a store with sequences stays halted under its new number", async ({ newTill }) => {
  const found = await (await newTill()).run(async () => {
    const tickets = db.sequence("tickets");
    await tickets.next().then(send);
    const copy = await faults.records(store);
    await tickets.next().then(send);
    await faults.putBack(store, copy);
    const refusals = [await faults.outcome(tickets.next()), await send().then(() => sell()), db.device];
    await tickets.advance({}, 2);
    await db.resumeNumbering({ reason: "Advanced" });
    return [...refusals, await tickets.next(), await sell()];
  });
  assert.deepEqual(found, ["HALTED", "HALTED", 2, 3, "R2-1"]);
});

officeTest("a new number does not end a halt that the app asked for", async ({ newTill }) => {
  const found = await (await newTill()).run(async () => {
    await sell();
    await db.haltNumbering({ reason: "Stocktaking" });
    await send();
    // A copy under another name has no mark, so only the server can tell.
    const copy = await faults.records(store);
    await send();
    await (await counterfoil.open("clone")).close();
    await faults.putBack("clone", copy);
    await start({}, "clone").then(send);
    return [db.device, await sell(), (await db.status()).halted.reason];
  });
  assert.deepEqual(found, [2, "HALTED", "Stocktaking"]);
});

officeTest(
  "a device that was copied before its first sale still skips what the copy printed",
  async (context) => {
    const { office, newTill, newPage } = context;
    const [original, clone] = [await newTill(), await newPage()];
    office.goOffline();
    await clone.run(async () => {
      await (await counterfoil.open("clone")).close();
      await faults.putBack("clone", await faults.records(store));
      await start({}, "clone");
      await Promise.all([sell(), sell()]);
      await db.close();
    });
    office.goOnline();
    await original.run(() => send());
    await clone.run(() => start({}, "clone").then(send));
    const found = await original.run(async () => {
      // The server has stopped giving the skip by the third exchange.
      await send().then(send).then(send);
      return [db.device, await sell(), await sell(), await send(), (await receipts.audit())[0].gaps.length];
    });
    assert.deepEqual(found, [1, "R1-3", "R1-4", [0, null], 1]);
    assert.deepEqual(office.heard(), ["issue R1-1", "issue R1-2", "issue R1-3", "issue R1-4"]);
  },
);

officeTest("a copied profile folder is caught, online and after selling offline", async (context) => {
  const { office, server, browser, t } = context;
  const [original, clone] = [new Browser(browser.name), new Browser(browser.name)];
  t.after(() => Promise.all([original.close(), clone.close()]));
  const newPage = async (browser) => equip(await browser.newTab(`${server.origin}/`));
  /** Opens a store, and then takes each step, "sell" or "send". Gives the texts sold and the device's number. */
  const visit = (tab, name, ...steps) =>
    tab.run(
      async (name, steps) => {
        await start({}, name);
        const results = [];
        for (const step of steps) results.push(await globalThis[step]());
        await db.close();
        return [...results.filter((result) => typeof result === "string"), db.device];
      },
      name,
      steps,
    );

  // The profile holds two stores, so that one copy of it serves both cases.
  let tab = await newPage(original);
  assert.deepEqual(await visit(tab, "online", "sell", "send"), ["R1-1", 1]);
  assert.deepEqual(await visit(tab, "offline", "sell", "send"), ["R2-1", 2]);
  await original.kill();
  const isData = (path) => lstatSync(path).isFile() || lstatSync(path).isDirectory();
  cpSync(original.profile, clone.profile, { recursive: true, filter: isData });
  tab = await newPage(original);
  const cloneTab = await newPage(clone);

  assert.deepEqual(await visit(tab, "online", "sell", "send"), ["R1-2", 1]);
  assert.deepEqual(await visit(cloneTab, "online", "send", "sell", "send"), ["R3-1", 3]);
  assert.deepEqual(await visit(tab, "online", "send", "sell", "send"), ["R1-3", 1]);

  office.goOffline();
  assert.deepEqual(await visit(cloneTab, "offline", "sell", "sell", "sell"), ["R2-2", "R2-3", "R2-4", 2]);
  office.goOnline();
  assert.deepEqual(await visit(tab, "offline", "sell", "send"), ["R2-2", 2]);
  assert.deepEqual(await visit(cloneTab, "offline", "send", "sell", "send"), ["R4-1", 4]);
  assert.deepEqual(await visit(tab, "offline", "send", "sell", "send"), ["R2-5", 2]);

  assert.deepEqual(
    (await office.devices()).map(({ device, copyOf, doubles, missing }) => [
      device,
      copyOf,
      doubles,
      missing,
    ]),
    [
      [1, null, 0, []],
      [2, null, 0, []],
      [3, 1, 0, []],
      [4, 2, 1, []],
    ],
  );
  const once = ["R1-1", "R1-2", "R1-3", "R2-1", "R2-2", "R2-3", "R2-4", "R2-5", "R3-1", "R4-1"];
  assert.deepEqual(await office.texts(), once);
  assert.deepEqual(office.events.map(({ doc }) => doc.text).sort(), [...once, "R2-2"].sort());
  const doubles = await office.documents({ doubles: true });
  assert.ok(doubles.some(({ text, device }) => text === "R2-2" && device === 4));
  const gaps = await tab.run(() => start({}, "offline").then(async () => (await receipts.audit())[0].gaps));
  assert.deepEqual(gaps, [{ from: 3, to: 4, cause: "advanced", reason: "Issued by a copy of this device" }]);
});

officeTest("a copy that is online has its new number when connect resolves", async ({ office, newTill }) => {
  const tab = await newTill();
  await tab.run(() =>
    sell()
      .then(send)
      .then(() => db.close()),
  );
  office.network = (_, { id }) => {
    office.goOnline();
    return Response.json({ counterfoil: 1, answers: id, time: Date.now(), verdict: "stale" });
  };
  const found = await tab.run(async () => {
    // The steady clock stands still, so that a slow machine cannot use up the wait.
    const stopped = performance.now();
    performance.now = () => stopped;
    const device = await start().finally(() => delete performance.now);
    return [device, await sell()];
  });
  assert.deepEqual(found, [2, "R2-1"]);
});

officeTest("a store that has a number opens and sells while the server is silent", async (context) => {
  const tab = await context.newTill();
  await tab.run(() => db.close());
  context.office.network = () => new Promise(() => {});
  const found = await tab.run(async () => [await start(), await sell(), db.sync.get().value.problem]);
  assert.deepEqual(found, [1, "R1-1", null]);
});
