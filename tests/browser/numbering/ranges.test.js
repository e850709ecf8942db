import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";
import { ascending, call, oneTo, openNumbering } from "../../support/numbering.js";

/**
 * Gives each tab a series whose source records its `requests` and then runs the tab's `answer`,
 * which at first grants consecutive ranges from 1. `reported(count)` waits for background errors.
 */
async function openWithSource(tabs, store, source, options = {}) {
  for (const tab of await openNumbering(tabs, store, "series")) {
    await tab.run(
      (source, options) => {
        let last = 0;
        const errors = [];
        let wake = () => {};
        db.subscribe((event) => event.type === "error" && wake(errors.push(event.error)));
        globalThis.reported = async (count) => {
          while (errors.length < count) await new Promise((resolve) => (wake = resolve));
          return errors;
        };
        globalThis.requests = [];
        globalThis.grantNext = ({ size }) => {
          last += size;
          return { from: last - size + 1, to: last };
        };
        globalThis.answer = grantNext;
        const fetch = (request, { signal }) => {
          requests.push(request);
          return answer(request, signal);
        };
        globalThis.numbers = db.series("invoices", { ...options, ranges: { ...source, fetch } });
      },
      source,
      options,
    );
  }
  return tabs;
}

const issue = async (tab) => (await call(tab, "issue")).number;

const setDate = (tab, date) =>
  tab.run((date) => {
    Date.now = () => Date.parse(date);
  }, date);

browserTest(
  "only granted numbers are issued, and other tabs hear when few are left",
  async ({ newTabs, store }) => {
    const [tab, other] = await openNumbering(await newTabs(2), store, "series", { ranges: true });
    await other.run(() => {
      globalThis.low = new Promise((resolve) =>
        db.subscribe((event) => event.type === "rangeLow" && resolve(event)),
      );
    });
    await call(tab, "grant", {}, { from: 1, to: 3 });
    assert.deepEqual([await issue(tab), await issue(tab)], [1, 2]);
    assert.deepEqual(await other.run(() => low), {
      type: "rangeLow",
      name: "invoices",
      key: {},
      remaining: 1,
    });
    assert.equal(await issue(tab), 3);
    await assert.rejects(issue(tab), { code: "EXHAUSTED" });
    await assert.rejects(call(tab, "grant", {}, { from: 3, to: 5 }), { code: "CONFLICT" });
    await call(other, "grant", {}, { from: 4, to: 5, expiresAt: new Date(0) });
    await call(other, "grant", {}, { from: "10", to: "12" });
    assert.deepEqual([await issue(tab), await call(tab, "remaining"), await call(tab, "refill")], [10, 2, 2]);
    assert.deepEqual((await call(tab, "audit"))[0].gaps, [
      { from: 4, to: 5, cause: "expired" },
      { from: 6, to: 9, cause: "elsewhere" },
    ]);
  },
);

browserTest(
  "the first issue waits for a range, and the next is fetched before it runs out",
  async ({ newTabs, store }) => {
    const [tab] = await openWithSource(await newTabs(1), store, { size: 4 }, { by: ["till"] });
    await tab.run(() => times(3, () => numbers.issue({ till: "7" })));
    await tab.waitFor(async () => (await numbers.remaining({ till: 7 })) === 5);
    const [storeId, [first, second, ...rest]] = await tab.run(() => [db.id, requests]);
    assert.deepEqual(first, {
      requestId: first.requestId,
      storeId,
      series: "invoices",
      key: { till: 7 },
      period: null,
      size: 4,
    });
    assert.notEqual(second.requestId, first.requestId);
    assert.deepEqual(rest, []);
  },
);

browserTest(
  "tabs that burst through many ranges ask one at a time and waste none",
  async ({ newTabs, store, server }) => {
    let [last, open, mostOpen] = [0, 0, 0];
    server.route("/begin", (_, response) => {
      mostOpen = Math.max(mostOpen, ++open);
      last += 10;
      response.end(JSON.stringify({ from: last - 9, to: last }));
    });
    server.route("/end", (_, response) => response.end(String(--open)));
    const tabs = await openWithSource(await newTabs(3), store, { size: 10, timeoutMs: 120_000 });
    const burst = () => {
      globalThis.answer = async () => {
        const range = await (await fetch("/begin", { method: "POST" })).json();
        await fetch("/end", { method: "POST" });
        return range;
      };
      return times(40, async () => (await numbers.issue()).number);
    };
    assert.deepEqual(ascending(await Promise.all(tabs.map((tab) => tab.run(burst)))), oneTo(120));
    assert.deepEqual([await call(tabs[0], "refill"), last, mostOpen], [10, 130, 1]);
  },
);

browserTest("a request outlives the tab that made it", async ({ newTabs, store }) => {
  const [tab, other] = await openWithSource(await newTabs(2), store, { timeoutMs: 120_000 });
  const request = await tab.run(
    () =>
      new Promise((resolve) => {
        globalThis.answer = (request) => new Promise(() => resolve(request));
        numbers.refill();
      }),
  );
  const waiting = issue(other);
  await tab.close();
  assert.equal(await waiting, 1);
  assert.deepEqual(await other.run(() => requests), [request]);
});

browserTest("a failed fetch is repeated with its id, after pauses that grow", async ({ newTabs, store }) => {
  const [tab] = await openWithSource(await newTabs(1), store, { size: 10 });
  await tab.run(() => {
    globalThis.askedAtMs = [];
    globalThis.answer = (request) => {
      if (askedAtMs.push(performance.now()) < 3) throw new TypeError("offline");
      return grantNext(request);
    };
  });
  await assert.rejects(issue(tab), (error) => error.code === "EXHAUSTED" && /offline/.test(error.message));
  await tab.waitFor(async () => (await numbers.remaining()) === 10);
  const [ids, [first, second, third], errors] = await tab.run(async () => [
    requests.map((request) => request.requestId),
    askedAtMs,
    await reported(2),
  ]);
  assert.deepEqual(ids, Array(3).fill(ids[0]));
  assert.ok(second - first >= 700 && third - second >= 1_400);
  assert.deepEqual(
    errors.map(({ cause }) => cause.message),
    ["offline", "offline"],
  );
});

browserTest("a fetch that hangs is aborted by its timeout, and by close", async ({ newTabs, store }) => {
  const [tab] = await openWithSource(await newTabs(1), store, { timeoutMs: 50 });
  await tab.run(() => {
    globalThis.answer = (_, signal) => new Promise(() => (globalThis.firstSignal ??= signal));
  });
  await assert.rejects(issue(tab), { code: "EXHAUSTED" });
  assert.deepEqual(await tab.run(async () => [(await reported(1))[0].code, firstSignal.aborted]), [
    "TIMEOUT",
    true,
  ]);
  const closed = await tab.run(async () => {
    const { promise, resolve } = Promise.withResolvers();
    const fetch = (_, { signal }) => new Promise(() => resolve(signal));
    const issued = db
      .series("other", { ranges: { fetch, timeoutMs: 1e9 } })
      .issue()
      .catch(({ code }) => code);
    const signal = await promise;
    await db.close();
    return [await issued, signal.aborted];
  });
  assert.deepEqual(closed, ["CLOSED", true]);
});

browserTest("a malformed or overlapping answer is refused and reported", async ({ newTabs, store }) => {
  const [tab] = await openWithSource(await newTabs(1), store, { size: 10 });
  await call(tab, "grant", {}, { from: 1, to: 2 });
  const bad = [
    null,
    "<html>",
    { from: 9, to: 3 },
    { from: 3.5, to: 9 },
    { from: 3, to: 9, expiresAt: "soon" },
    { from: 2, to: 9 },
    { from: 1, to: 2 },
  ];
  const [errors, ids] = await tab.run(async (answers) => {
    globalThis.answer = () =>
      answers.length > 0 ? answers.shift() : { from: 21, to: 30, grantedBy: "head office" };
    while ((await numbers.refill()) === 2);
    return [await reported(7), requests.map((request) => request.requestId)];
  }, bad);
  assert.deepEqual(
    errors.map(({ code }) => code),
    [...Array(5).fill("INVALID_ARGUMENT"), "CONFLICT", "CONFLICT"],
  );
  assert.deepEqual(
    ids.map((id) => ids.indexOf(id)),
    [0, 0, 0, 0, 0, 0, 6, 7],
  );
  assert.deepEqual([await issue(tab), await issue(tab), await issue(tab)], [1, 2, 21]);
});

browserTest("inside a transaction, issue does not wait for a fetch", async ({ newTabs, store }) => {
  const [tab] = await openWithSource(await newTabs(1), store, {});
  const inTransaction = () => db.transaction((tx) => numbers.issue({}, { tx }));
  await assert.rejects(tab.run(inTransaction), { code: "EXHAUSTED" });
  await tab.waitFor(() => numbers.remaining());
  assert.equal((await tab.run(inTransaction)).number, 1);
});

browserTest(
  "offline over New Year, numbers come from a range that was fetched ahead",
  async ({ newTabs, store }) => {
    const [tab] = await openWithSource(
      await newTabs(1),
      store,
      { size: 10 },
      { period: "year", timeZone: "Europe/Berlin" },
    );
    await setDate(tab, "2030-12-24T12:00:00Z");
    await call(tab, "refill");
    assert.deepEqual(await tab.run(() => requests.map(({ period }) => period)), ["2030"]);
    await setDate(tab, "2030-12-29T12:00:00Z");
    assert.equal((await call(tab, "issue")).text, "2030-1");
    await tab.waitFor(() => numbers.remaining({}, { period: "2031" }));
    await tab.run(() => {
      globalThis.answer = () => Promise.reject(new TypeError("offline"));
    });
    await setDate(tab, "2031-01-02T08:00:00Z");
    assert.equal((await call(tab, "issue")).text, "2031-11");
  },
);

browserTest(
  "an idle tab looks each hour whether a period is near or a range has expired",
  async ({ newTab, store }) => {
    const yearly = { period: "year", timeZone: "UTC" };
    const [tab] = await openWithSource([await holdClock(await newTab())], store, { size: 10 }, yearly);
    const passHourTo = async (date) => {
      await setDate(tab, date);
      await tab.run(async () => {
        passTime(3_600_000);
        // Calls are answered in order, so the look has ended when the second of these has.
        for (let read = 0; read < 2; read++) await db.sequence("unused").last();
      });
    };
    const waitForNumbersOf2031 = () => tab.waitFor(() => numbers.remaining({}, { period: "2031" }));
    const periodsAsked = () => tab.run(() => requests.map(({ period }) => period));

    await setDate(tab, "2030-12-01T12:00:00Z");
    await call(tab, "refill");
    assert.deepEqual(await periodsAsked(), ["2030"]);

    await tab.run(() => {
      globalThis.answer = (request) => ({ ...grantNext(request), expiresAt: "2031-06-30" });
    });
    await passHourTo("2030-12-29T12:00:00Z");
    await waitForNumbersOf2031();
    assert.deepEqual(await periodsAsked(), ["2030", "2031"]);

    await tab.run(() => {
      globalThis.answer = grantNext;
    });
    await passHourTo("2031-01-01T12:00:00Z");
    await passHourTo("2031-07-01T12:00:00Z");
    await waitForNumbersOf2031();
    assert.deepEqual(await periodsAsked(), ["2030", "2031", "2031"]);
    assert.equal((await call(tab, "issue")).text, "2031-21");
  },
);

browserTest("a failed fetch is repeated as soon as the network returns", async ({ newTab, store }) => {
  // The clock never moves, so no pause ends by itself.
  const [tab] = await openWithSource([await holdClock(await newTab())], store, { size: 10 });
  await tab.run(() => {
    globalThis.answer = () => Promise.reject(new TypeError("offline"));
  });
  assert.equal(await call(tab, "refill"), 0);
  await tab.run(() => {
    globalThis.answer = grantNext;
    dispatchEvent(new Event("online"));
  });
  assert.equal(await tab.waitFor(() => numbers.remaining()), 10);
  const [failed, ...repeated] = await tab.run(() => requests);
  assert.deepEqual(repeated, [failed]);
});

browserTest(
  "a fetch that fails after the network came back is tried again at once",
  async ({ newTab, store }) => {
    const [tab] = await openWithSource([await holdClock(await newTab())], store, { size: 10 });
    await tab.run(() => {
      globalThis.answer = () => {
        globalThis.answer = grantNext;
        dispatchEvent(new Event("online"));
        throw new TypeError("The network changed");
      };
      return numbers.refill();
    });
    assert.equal(await tab.waitFor(() => numbers.remaining()), 10);
  },
);

/** Whether the lock that lets one tab ask at a time has this many holders and waiters. */
async function hasRefillLocks(count) {
  const { held, pending } = await navigator.locks.query();
  return [...held, ...pending].filter(({ name }) => name.includes("/refill/")).length === count;
}

for (const { state, browsers } of [{ state: "hung" }, { state: "frozen", browsers: ["chromium"] }]) {
  browserTest(
    `a tab that is ${state} in its turn to ask holds up the others for timeoutMs, and wastes no range`,
    { browsers },
    async ({ newTabs, store }) => {
      // With its clock held, the stalled tab never gives its fetch up.
      const tabs = await Promise.all((await newTabs(2)).map(holdClock));
      const [stalled, other] = await openWithSource(tabs, store, { size: 10, timeoutMs: 5_000 });
      const request = await stalled.run(
        () =>
          new Promise((asked) => {
            const { promise, resolve } = Promise.withResolvers();
            globalThis.answer = (request) => {
              globalThis.answerLate = () => resolve(grantNext(request));
              asked(request);
              return promise;
            };
            globalThis.refilling = numbers.refill();
          }),
      );
      if (state === "frozen") await stalled.freeze();

      const waiting = issue(other);
      await other.waitFor(hasRefillLocks, 2);
      assert.deepEqual(await other.run(() => requests), []);
      await other.run(() => passTime(5_000));
      assert.equal(await waiting, 1);
      assert.deepEqual(await other.run(() => requests), [request]);

      if (state === "frozen") await stalled.resume();
      await stalled.run(() => answerLate());
      assert.deepEqual([await stalled.run(() => refilling), await issue(stalled)], [9, 2]);
      // The request that was given up on must not keep the lock once its turn comes.
      await other.waitFor(hasRefillLocks, 0);
    },
  );
}
