// Every store and queue method against every kind of bad input. The table is built in the page,
// since most of its values cannot travel.

import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs } from "../../support/sessions.js";

/** Defines `cases`: `{ title, names, call }`, where the error must name `names`. */
async function defineCases(store) {
  await fill("held");
  const held = await jobs.claim();
  const { proxy: revoked, revoke } = Proxy.revocable({}, {});
  revoke();
  const explode = () => {
    throw new Error("boom");
  };
  const throwing = (name) => Object.defineProperty({}, name, { get: explode, enumerable: true });
  const iterable = (iterator) => ({ [Symbol.iterator]: () => iterator });
  const never = { symbol: Symbol("s"), revoked, hostile: new Proxy({}, { get: explode, ownKeys: explode }) };
  const notNumber = {
    ...never,
    NaN: Number.NaN,
    word: "soon",
    flag: true,
    list: [1],
    object: {},
    bigint: 1n,
  };
  const integer = { ...notNumber, fraction: 1.5, unsafe: 2 ** 53, "-Infinity": -Infinity };
  const kinds = {
    integer: { ...integer, Infinity },
    count: { ...integer, zero: 0, negative: -1 },
    keep: { ...integer, negative: -1 },
    delay: { ...notNumber, negative: -1, unsafe: 2 ** 53, Infinity },
    timeout: { ...notNumber, negative: -1 },
    share: { ...notNumber, negative: -0.1, large: 1.1 },
    text: { ...never, surrogate: "a\ud800", blank: " ", NaN: Number.NaN, unsafe: 2 ** 53, object: {} },
    choice: { ...never, unknown: "sideways", surrogate: "\udc00", number: 1 },
    flag: { ...never, word: "yes", number: 1 },
    date: { ...never, invalid: new Date(Number.NaN), word: "tomorrow", fake: Object.create(Date.prototype) },
    function: { ...never, word: "run", object: {} },
    signal: { ...never, controller: new AbortController(), fake: Object.create(AbortSignal.prototype) },
    tx: { ...never, object: {}, word: "tx", fake: Object.create(IDBTransaction.prototype) },
    object: { ...never, number: 5, word: "fast", list: [1], function: () => {}, map: new Map() },
    value: { ...never, function: () => {}, nested: { node: document.body }, getter: throwing("total") },
    iterable: {
      ...never,
      missing: undefined,
      word: "jobs",
      object: {},
      "throwing next": iterable({ next: explode }),
      "unreadable next": iterable(throwing("next")),
      "empty step": iterable({ next: () => undefined }),
      "unreadable step": iterable({ next: () => throwing("done") }),
      "unreadable item": iterable({ next: () => throwing("value") }),
    },
  };
  const handler = () => {};
  const adding = {
    priority: "integer",
    delayMs: "delay",
    runAt: "date",
    group: "text",
    dedupe: "text",
    replace: "flag",
  };
  const wait = { waitMs: "timeout", signal: "signal" };
  const working = { concurrency: "count", timeoutMs: "timeout", requireOnline: "flag", signal: "signal" };
  const opening = { durability: "choice", busyTimeoutMs: "timeout", unresponsiveAfterMs: "timeout" };
  const tx = "tx";

  // Each row: the argument's name, its kind or its fields' kinds, and a call that passes it.
  const table = [
    ["name", "text", (name) => counterfoil.open(name)],
    [
      "options",
      { ...opening, onCreate: "function", connection: "function" },
      (o) => counterfoil.open(store, o),
    ],
    ["name", "text", (name) => counterfoil.destroy(name)],
    ["options", { connection: "function" }, (o) => counterfoil.destroy(store, o)],
    ["body", "function", (body) => db.transaction(body)],
    ["options", { timeoutMs: "timeout" }, (o) => db.transaction(handler, o)],
    ["payload", "value", (payload) => jobs.add(payload)],
    ["options", { ...adding, tx }, (o) => jobs.add(1, o)],
    ["jobs", "iterable", (list) => jobs.addMany(list)],
    ["jobs[1]", { ...adding, payload: "value" }, (job) => jobs.addMany([{ payload: 1 }, job])],
    ["options", { tx }, (o) => jobs.addMany([{ payload: 1 }], o)],
    ["options", wait, (o) => jobs.claim(o)],
    ["max", "count", (max) => jobs.claimMany(max)],
    ["options", wait, (o) => jobs.claimMany(2, o)],
    ["id", "integer", (id) => jobs.claimById(id)],
    ["options", wait, (o) => jobs.claimById(2, o)],
    ["handler", "function", (run) => jobs.drain(run)],
    ["options", working, (o) => jobs.drain(handler, o)],
    ["id", "integer", (id) => jobs.get(id)],
    ["options", { tx }, (o) => jobs.get(1, o)],
    ["options", { state: "choice", limit: "count", after: "choice", reverse: "flag" }, (o) => jobs.list(o)],
    ["id", "integer", (id) => jobs.settled(id)],
    ["options", { signal: "signal" }, (o) => jobs.settled(1, o)],
    ["id", "integer", (id) => jobs.retry(id)],
    ["state", "choice", (state) => jobs.retryAll(state)],
    ["id", "integer", (id) => jobs.cancel(id)],
    ["options", { tx }, (o) => jobs.cancel(1, o)],
    ["options", { forMs: "timeout" }, (o) => jobs.pause(o)],
    ["result", "value", (result) => held.complete(result)],
    ["options", { tx }, (o) => held.complete(1, o)],
    ["options", { retry: "flag", delayMs: "delay", tx }, (o) => held.fail("no", o)],
    ["options", { delayMs: "delay", tx }, (o) => held.release(o)],
    // These give no promise, so they throw.
    ["name", "text", async (name) => db.queue(name)],
    [
      "options",
      { maxAttempts: "count", maxCrashes: "count", keepDone: "keep" },
      async (o) => db.queue("q", o),
    ],
    [
      "backoff",
      { baseMs: "delay", maxMs: "timeout", jitter: "share" },
      async (backoff) => db.queue("q", { backoff }),
    ],
    ["listener", "function", async (listener) => db.subscribe(listener)],
    ["handler", "function", async (run) => jobs.work(run)],
    ["options", working, async (o) => jobs.work(handler, o)],
  ];

  globalThis.cases = [];
  for (const [argument, shape, call] of table) {
    const add = (label, names, value) =>
      cases.push({ title: `${call} with ${names} ${label}`, names, call: () => call(value) });
    const addKind = (kind, names, wrap) => {
      for (const [label, value] of Object.entries(kinds[kind])) add(label, names, wrap(value));
    };
    addKind(typeof shape === "string" ? shape : "object", argument, (value) => value);
    if (typeof shape === "string") continue;
    add("as an unknown field", "colour", { colour: "red" });
    for (const [field, kind] of Object.entries(shape)) {
      addKind(kind, field, (value) => ({ [field]: value }));
      add(`with a getter that throws for ${field}`, argument, throwing(field));
    }
  }
  cases.push(
    { title: "both delays", names: "runAt", call: () => jobs.add(1, { delayMs: 1, runAt: new Date() }) },
    { title: "replace alone", names: "dedupe", call: () => jobs.add(1, { replace: true }) },
    { title: "a hole among jobs", names: "jobs[0]", call: () => jobs.addMany([undefined]) },
  );
}

browserTest("bad input is refused by name, changes nothing and spares its batch", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  await tab.run(defineCases, context.store);
  const seen = await tab.run(async () => {
    async function faultOf({ title, names, call }) {
      let promise;
      try {
        promise = call();
      } catch (error) {
        return `${title}: threw ${error}`;
      }
      const error = await promise.then(
        () => "was accepted",
        (error) => error,
      );
      const isRight =
        error instanceof counterfoil.CounterfoilError &&
        error.code === "INVALID_ARGUMENT" &&
        error.message.includes(names);
      return isRight ? [] : `${title}: ${error.code} ${error}`;
    }
    const neighbours = [];
    const faults = cases.map((one) => {
      neighbours.push(db.queue("neighbours").add(one.title));
      return faultOf(one);
    });
    const ids = (await Promise.all(neighbours)).map(({ id }) => id);
    return {
      faults: (await Promise.all(faults)).flat(),
      ids,
      states: (await jobs.list()).items.map(({ state }) => state),
      isPaused: await jobs.isPaused(),
    };
  });
  assert.deepEqual(seen.faults, []);
  assert.ok(seen.ids.length > 500);
  assert.ok(seen.ids.every((id, index) => id === index + 1));
  assert.deepEqual([seen.states, seen.isPaused], [["running"], false]);
  assert.equal(await tab.run(() => codeOf(db.close())), "resolved");
});

browserTest("a value that only IndexedDB refuses fails alone and spends no id", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  const seen = await tab.run(async () => {
    const module = new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0]));
    const many = Array.from({ length: 600 }, (_, index) => ({ payload: index === 599 ? module : index }));
    const calls = [jobs.add("a"), jobs.add(module), jobs.addMany(many), jobs.add("b")];
    const codes = await Promise.all(calls.map(codeOf));
    return { codes, jobs: (await jobs.list()).items.map(({ id, payload }) => [id, payload]) };
  });
  assert.deepEqual(seen.codes, ["resolved", "INVALID_ARGUMENT", "INVALID_ARGUMENT", "resolved"]);
  assert.deepEqual(seen.jobs, [
    [1, "a"],
    [2, "b"],
  ]);
});

browserTest("input as people type it works like clean input", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  const seen = await tab.run(async () => {
    await db.queue(" jobs ").add("a", { group: 7, priority: "2", dedupe: "caf\u00e9", delayMs: undefined });
    const { deduped } = await jobs.add("b", { dedupe: " cafe\u0301 " });
    const { group, priority } = await jobs.get("1");
    return { deduped, group, priority, listed: (await jobs.list({ state: " Ready" })).items.length };
  });
  assert.deepEqual(seen, { deduped: true, group: "7", priority: 2, listed: 1 });
});

browserTest("every call after close is CLOSED", async (context) => {
  const [tab] = await joinedTabs(context, 1);
  const others = await tab.run(async () => {
    await fill("held");
    const held = await jobs.claim();
    await db.close();
    const handler = () => {};
    const calls = [
      ...["claim", "list", "counts", "retryAll", "pause", "resume", "isPaused"].map((name) => [jobs, name]),
      ...["add", "claimMany", "claimById", "get", "settled", "retry", "cancel"].map((name) => [
        jobs,
        name,
        1,
      ]),
      ...["complete", "fail", "release"].map((name) => [held, name]),
      [jobs, "addMany", []],
      [jobs, "drain", handler],
      [db, "transaction", handler],
      [db, "status"],
      [{ work: async () => jobs.work(handler) }, "work"],
    ];
    const codes = await Promise.all(calls.map(([target, name, ...args]) => codeOf(target[name](...args))));
    return calls
      .map(([, name], index) => `${name}: ${codes[index]}`)
      .filter((line) => !line.endsWith("CLOSED"));
  });
  assert.deepEqual(others, []);
});
