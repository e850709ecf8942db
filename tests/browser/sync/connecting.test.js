import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { eventually } from "../../support/site.js";
import { equip, officeTest, openTill } from "./support.js";

officeTest("a new store is UNREGISTERED until the server answers, and never again", async (context) => {
  const { office, newPage, store } = context;
  const tab = await newPage();
  const refusals = [
    [() => null, /no answer came/],
    [() => new Response("", { status: 401 }), /sign-in/],
    [() => new Response("", { status: 404 }), /\/office answered with HTTP 404/],
    [(forward) => forward().then(() => null), /no answer came/],
  ];
  for (const [network, message] of refusals) {
    office.network = network;
    await assert.rejects(
      tab.run(() => start()),
      { code: "UNREGISTERED", message },
    );
  }
  office.goOnline();
  assert.equal(await tab.run(() => start()), 1);
  assert.equal((await office.devices()).length, 1, "the try whose answer was lost used up a number");

  office.network = () => new Promise(() => {});
  await tab.reload();
  await equip(tab, store);
  assert.deepEqual(await tab.run(async () => [await start(), await sell()]), [1, "R1-1"]);
});

officeTest("tabs that connect a new store together share a number, and stores do not", async (context) => {
  const { office, newPage } = context;
  const tabs = [await newPage(), await newPage()];
  const connectBoth = () =>
    Promise.all([store, "other"].map(async (name) => (await connect(name, { url: "/office" })).device));
  const [first, second] = await Promise.all(tabs.map((tab) => tab.run(connectBoth)));
  assert.deepEqual(first, second);
  assert.deepEqual(first.sort(), [1, 2]);
  assert.deepEqual(
    (await office.devices()).map(({ copyOf }) => copyOf),
    [null, null],
  );
});

officeTest("bad options are refused before anything is stored or sent", async ({ office, newPage }) => {
  const tab = await newPage();
  const found = await tab.run(async () => {
    const url = "/office";
    const bad = {
      "no options": undefined,
      "null options": null,
      "a url in place of options": url,
      "no url": {},
      "a blank url": { url: " " },
      "a number as url": { url: 7 },
      "another scheme": { url: "data:,office" },
      "a password in the url": { url: `http://me:secret@${location.host}/office` },
      "fixed headers": { url, headers: { Authorization: "token" } },
      "version 0": { url, version: 0 },
      "a fractional version": { url, version: 1.5 },
      "a text as version": { url, version: "1.2.0" },
      "an empty deviceField": { url, deviceField: "" },
      "a number as deviceField": { url, deviceField: 1 },
      onCreate: { url, onCreate() {} },
      "a misspelt option": { url, verison: 2 },
      "a bad option of open": { url, durability: "lax" },
    };
    const calls = Object.entries(bad).map(([what, options]) => [what, connect(store, options)]);
    calls.push(
      ["no name", connect("", { url })],
      ["a third argument", connect(store, { url }, { version: 2 })],
    );
    const codes = await faults.outcomes(calls.map(([, call]) => call.then(() => "connected")));
    return {
      accepted: calls.filter((_, index) => codes[index] !== "INVALID_ARGUMENT").map(([what]) => what),
      databases: await indexedDB.databases(),
    };
  });
  assert.deepEqual(found, { accepted: [], databases: [] });
  assert.deepEqual(office.requests, []);
});

officeTest("a store keeps the deviceField that it was first connected with", async ({ newPage }) => {
  const found = await (await newPage()).run(async () => {
    const url = new URL("/office", location.href);
    await (await connect(store, { url, deviceField: "till" })).close();
    const refusal = await faults.outcome(connect(store, { url }));
    const db = await connect(store, { url, deviceField: "till" });
    return [refusal, (await db.series("sales", { by: ["till"] }).issue()).key];
  });
  assert.deepEqual(found, ["CONFLICT", { till: 1 }]);
});

officeTest("db.sync follows a sale from any tab to the server, unasked", async (context) => {
  const { office, newTill } = context;
  const startedAt = new Date();
  const [seller, watcher] = [await newTill(), await newTill()];
  const before = await watcher.run(() => db.sync.get());
  assert.ok(before.value.lastContactAt >= startedAt);
  assert.deepEqual(before, {
    value: { unsent: 0, lastContactAt: before.value.lastContactAt, problem: null },
    error: undefined,
    loading: false,
  });

  const held = office.holdNext();
  await seller.run(() => sell());
  const release = await held;
  await watcher.run(() => until(({ unsent }) => unsent === 1));
  release();
  const after = await watcher.run(() => until(({ unsent }) => unsent === 0));
  assert.ok(after.lastContactAt > before.value.lastContactAt);
  assert.deepEqual(await office.texts(), ["R1-1"]);
});

officeTest("db.sync keeps its state between changes, and outlives a listener's throw", async (context) => {
  const tab = await context.newTill();
  context.office.goOffline();
  const found = await tab.run(async () => {
    const { get, subscribe, now } = db.sync;
    const heard = [];
    subscribe(() => {
      throw new Error("A broken listener");
    });
    const stop = subscribe(({ value }) => heard.push(value.problem));
    const resolved = await now();
    const first = get();
    await now();
    const isKept = first === get() && resolved === first.value;
    stop();
    await sell();
    return { isKept, last: await send(), heard };
  });
  assert.deepEqual(found, { isKept: true, last: [1, "offline"], heard: [null, "offline"] });
});

officeTest("a device exchanges at its start, and now and then with nothing to send", async (context) => {
  const { office, newTab, newTill, store } = context;
  const first = await newTill();
  office.goOffline();
  await first.run(() => sell().then(() => db.close()));
  office.goOnline();

  const tab = await equip(await holdClock(await newTab()), store);
  await tab.run(() => start().then(() => {}));
  await eventually(() => office.texts(), ["R1-1"]);
  await tab.run(() => send());
  await office.retire(1);
  await tab.run(async () => {
    const { now } = Date;
    Date.now = () => now() + 61_000;
    passTime(61_000);
    await until(({ problem }) => problem === "retired");
  });
});

officeTest("the network's return sends the backlog at once", async ({ office, newTab, store, browser }) => {
  // With the clock held, no pause ever ends.
  const tab = await openTill(await holdClock(await newTab()), store);
  const isReal = browser.name === "chromium";
  if (isReal) await tab.setOffline(true);
  else office.goOffline();
  assert.deepEqual(await tab.run(() => sell().then(send)), [1, "offline"]);
  office.goOnline();
  if (isReal) await tab.setOffline(false);
  else await tab.run(() => void dispatchEvent(new Event("online")));
  await tab.run(() => until(({ unsent, problem }) => unsent === 0 && problem === null));
  assert.deepEqual(await office.texts(), ["R1-1"]);
});

officeTest("a failed try is repeated with no sign from the browser", async ({ office, newTill }) => {
  const tab = await newTill();
  office.goOffline();
  await tab.run(() => sell().then(() => until(({ problem }) => problem === "offline")));
  office.goOnline();
  await tab.run(() => until(({ unsent, problem }) => unsent === 0 && problem === null));
  assert.deepEqual(office.heard(), ["issue R1-1"]);
});
