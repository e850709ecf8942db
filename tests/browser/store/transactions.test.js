import assert from "node:assert/strict";
import { holdClock } from "../../support/clock.js";
import { browserTest } from "../../support/index.js";

/** A tab with a store, one handle of each kind, and `state()`, which sums up what is committed. */
async function openShop(newTab, store, { isClockHeld = false } = {}) {
  const tab = await newTab();
  if (isClockHeld) await holdClock(tab);
  await tab.run(async (name) => {
    // Long enough that a loaded machine never ends a test's transaction or wait by itself.
    globalThis.patient = { timeoutMs: 200_000 };
    globalThis.db = await counterfoil.open(name, { busyTimeoutMs: 200_000 });
    globalThis.ids = db.sequence("ids");
    globalThis.invoices = db.series("invoices");
    globalThis.jobs = db.queue("jobs");
    globalThis.sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    globalThis.rolledBack = (body) =>
      db
        .transaction(async (tx) => {
          await body(tx);
          throw "undo";
        }, patient)
        .catch((error) => {
          if (error !== "undo") throw error;
        });
    globalThis.state = async () => ({
      id: await ids.last(),
      invoices: (await invoices.list()).items.map(({ number }) => number),
      jobs: (await jobs.list()).items.map((job) => job.state),
    });
  }, store);
  return tab;
}
const empty = { id: null, invoices: [], jobs: [] };

browserTest(
  "a job, a number and the next job commit together across timers and crypto",
  async ({ newTab, store }) => {
    const [tab, other] = [await openShop(newTab, store), await openShop(newTab, store)];
    const result = await tab.run(async () => {
      await jobs.add("order");
      const claim = await jobs.claim();
      return db.transaction(async (tx) => {
        await sleep(20);
        await claim.complete("invoiced", { tx });
        await crypto.subtle.digest("SHA-256", new Uint8Array(1_000_000));
        const { number } = await invoices.issue({}, { tx });
        await sleep(20);
        return [number, (await jobs.add("email", { tx })).id];
      }, patient);
    });
    assert.deepEqual(result, [1, 2]);
    assert.deepEqual(await other.run(() => state()), { id: null, invoices: [1], jobs: ["done", "ready"] });
  },
);

browserTest(
  "a body that throws commits nothing, and its claim can be settled again",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const afterRollback = await tab.run(async () => {
      await jobs.add("order");
      globalThis.claim = await jobs.claim();
      await rolledBack(async (tx) => {
        await claim.complete("invoiced", { tx });
        await ids.next({}, { tx });
        await invoices.issue({}, { tx, ref: "order" });
        await jobs.add("email", { tx });
        await sleep(10);
      });
      return { ...(await state()), aborted: claim.signal.aborted };
    });
    assert.deepEqual(afterRollback, { ...empty, jobs: ["running"], aborted: false });
    const afterRetry = await tab.run(async () => {
      await claim.complete();
      const { replayed } = await invoices.issue({}, { ref: "order" });
      return { ...(await state()), replayed };
    });
    assert.deepEqual(afterRetry, { id: null, invoices: [1], jobs: ["done"], replayed: false });
  },
);

browserTest(
  "a body may be synchronous or empty, and what it throws comes back as it was",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const outcomes = await tab.run(async () => {
      const thrown = new RangeError("mine");
      const throwing = () => {
        throw thrown;
      };
      return [
        await db.transaction(() => 7, patient),
        await db.transaction((tx) => [tx instanceof IDBTransaction, tx.mode, tx.durability], patient),
        await db.transaction(throwing, patient).catch((error) => error === thrown),
        await db.transaction(() => Promise.reject(null), patient).catch((error) => [error]),
      ];
    });
    assert.deepEqual(outcomes, [7, [true, "readwrite", "strict"], true, [null]]);
  },
);

browserTest(
  "every call that takes tx sees the transaction's writes and rolls back with it",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const seen = await tab.run(async () => {
      await jobs.addMany([{ payload: 1 }, { payload: 2 }]);
      const [failed, released] = await jobs.claimMany(2);
      const seen = {};
      await rolledBack(async (tx) => {
        await ids.advance({}, 10, { tx });
        await ids.reserve({}, 5, { tx });
        seen.ids = [await ids.next({}, { tx }), await ids.last({}, { tx })];
        await invoices.advance({}, 40, { tx });
        await invoices.issue({}, { tx, data: "sale", ref: "a" });
        await invoices.void({ ref: "a" }, { tx, reason: "typo" });
        const found = await invoices.find({ number: 41 }, { tx });
        seen.invoices = [found.data, found.voided.reason, (await invoices.peek({}, { tx })).number];
        await failed.fail(new Error("no"), { tx, retry: false });
        await released.release({ tx });
        await jobs.addMany([{ payload: 3 }, { payload: 4 }], { tx });
        await jobs.cancel(3, { tx });
        const stored = await Promise.all([1, 2, 3, 4].map((id) => jobs.get(id, { tx })));
        seen.jobs = stored.map((job) => `${job.payload} ${job.state}`);
      });
      return seen;
    });
    assert.deepEqual(seen, {
      ids: [16, 16],
      invoices: ["sale", "typo", 42],
      jobs: ["1 dead", "2 ready", "3 cancelled", "4 ready"],
    });
    assert.deepEqual(await tab.run(() => state()), { ...empty, jobs: ["running", "running"] });
  },
);

browserTest(
  "overlapping calls on one tx take turns, across handles and across opens",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const numbers = await tab.run(async (name) => {
      const handles = [ids, db.sequence("ids"), (await counterfoil.open(name)).sequence("ids")];
      return db.transaction(
        (tx) => Promise.all([...handles, ...handles].map((one) => one.next({}, { tx }))),
        patient,
      );
    }, store);
    assert.deepEqual(numbers, [1, 2, 3, 4, 5, 6]);
  },
);

browserTest("calls that the body did not await are committed too", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const committed = await tab.run(async () => {
    await db.transaction((tx) => {
      invoices.issue({}, { tx });
      jobs.add("upload", { tx });
    }, patient);
    return state();
  });
  assert.deepEqual(committed, { id: null, invoices: [1], jobs: ["ready"] });
});

browserTest("transactions from several tabs leave no gap where some roll back", async ({ newTab, store }) => {
  const tabs = [await openShop(newTab, store), await openShop(newTab, store)];
  const issueTwenty = async () => {
    const issue = async (tx) => (await invoices.issue({}, { tx })).number;
    const calls = Array.from({ length: 10 }, () => [
      db.transaction(issue, patient),
      rolledBack(issue),
      issue(),
    ]);
    return (await Promise.all(calls.flat())).filter(Boolean);
  };
  const numbers = (await Promise.all(tabs.map((tab) => tab.run(issueTwenty)))).flat();
  assert.deepEqual(
    numbers.sort((a, b) => a - b),
    Array.from({ length: 40 }, (_, index) => index + 1),
  );
});

browserTest("a refused call writes nothing and leaves the transaction usable", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const outcomes = await tab.run(() =>
    db.transaction(async (tx) => {
      const calls = [
        invoices.issue({}, { tx }),
        invoices.issue({}, { tx, data: () => {} }),
        invoices.void({ number: 9 }, { tx, reason: "typo" }),
        invoices.issue({}, { tx }),
      ];
      return Promise.all(
        calls.map((call) =>
          call.then(
            ({ number }) => number,
            ({ code }) => code,
          ),
        ),
      );
    }, patient),
  );
  assert.deepEqual(outcomes, [1, "INVALID_ARGUMENT", "NOT_FOUND", 2]);
  assert.deepEqual(await tab.run(() => state()), { ...empty, invoices: [1, 2] });
});

browserTest(
  "a body that runs too long is rolled back, and its later calls are refused",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const [timeout, late] = await tab.run(async () => {
      let kept;
      const stuck = async (tx) => {
        kept = tx;
        await invoices.issue({}, { tx });
        await new Promise(() => {});
      };
      const timeout = await db.transaction(stuck, { timeoutMs: 200 }).catch((error) => error);
      return [timeout, await ids.next({}, { tx: kept }).catch((error) => error)];
    });
    assert.equal(timeout.code, "TIMEOUT");
    assert.match(timeout.message, /200 ms/);
    assert.equal(late.code, "ABORTED");
    assert.deepEqual(await tab.run(() => state()), empty);
  },
);

browserTest("the timeout names a call that was awaited without tx", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const timeout = await tab.run(() =>
    db.transaction(() => ids.next(), { timeoutMs: 200 }).catch((error) => error),
  );
  assert.equal(timeout.code, "TIMEOUT");
  assert.match(timeout.message, /\bnext\b/);
  assert.match(timeout.message, /\btx\b/);
});

browserTest(
  "waiting for another transaction does not count towards the timeout",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store, { isClockHeld: true });
    const numbers = await tab.run(() => {
      const draw = (tx) => ids.next({}, { tx });
      return Promise.all([
        db.transaction((tx) => draw(tx).finally(() => passTime(60_000)), patient),
        db.transaction(draw, { timeoutMs: 3_000 }),
      ]);
    });
    assert.deepEqual(numbers, [1, 2]);
  },
);

browserTest(
  "a transaction stuck behind another is BUSY, and its body never runs",
  async ({ newTab, store }) => {
    const holder = await openShop(newTab, store);
    const waiter = await openShop(newTab, store, { isClockHeld: true });
    await waiter.run(async (name) => {
      globalThis.hasty = await counterfoil.open(name, { busyTimeoutMs: 2_000 });
    }, store);
    await holder.run(
      () =>
        new Promise((holding) => {
          db.transaction(async (tx) => {
            await ids.next({}, { tx });
            await new Promise((finish) => holding(void Object.assign(globalThis, { finish })));
          }, patient);
        }),
    );
    await waiter.run(() => {
      globalThis.runs = 0;
      globalThis.refusal = hasty.transaction(() => runs++, patient).catch((error) => error.code);
    });
    await waiter.run(() => passTime(2_000));
    const code = await waiter.run(() => refusal);
    await holder.run(() => finish());
    assert.deepEqual([code, await waiter.run(async () => [await ids.next(), runs])], ["BUSY", [2, 0]]);
  },
);

browserTest("a tx is refused once it has committed or was aborted", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const [late, aborted] = await tab.run(async () => {
    const finished = await db.transaction((tx) => tx, patient);
    const aborting = async (tx) => {
      await invoices.issue({}, { tx });
      tx.abort();
    };
    return [
      await ids.next({}, { tx: finished }).catch((error) => error),
      await db.transaction(aborting, patient).catch((error) => error),
    ];
  });
  assert.match(late.message, /finished/);
  assert.deepEqual([late.code, aborted.code], ["INVALID_ARGUMENT", "ABORTED"]);
  assert.deepEqual(await tab.run(() => state()), empty);
});

browserTest(
  "numbers drawn in a rolled-back transaction are never served from the cache",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const numbers = await tab.run(async () => {
      const cached = db.sequence("cached", { cache: 10 });
      const numbers = [];
      const draw = async (tx) => numbers.push(await cached.next({}, { tx }));
      for (let round = 0; round < 2; round++) {
        await rolledBack(draw);
        await draw();
      }
      return [...numbers, await cached.last()];
    });
    assert.deepEqual(numbers, [1, 1, 11, 2, 10]);
  },
);

browserTest("a rolled-back first write stores no definition", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const text = await tab.run(async () => {
    await rolledBack((tx) => db.series("credit", { format: "OLD-{n}" }).issue({}, { tx }));
    return (await db.series("credit", { format: "NEW-{n}" }).issue()).text;
  });
  assert.equal(text, "NEW-1");
});

browserTest(
  "listeners and waiting tabs hear of a commit, and not of a rollback",
  async ({ newTab, store }) => {
    const [tab, other] = [await openShop(newTab, store), await openShop(newTab, store)];
    const waiting = other.run(async () => (await jobs.claim({ waitMs: Infinity })).payload);
    const heard = await tab.run(async () => {
      const names = new Set();
      const heardOfJob = new Promise((resolve) =>
        db.subscribe(({ name }) => names.add(name).has("jobs") && resolve()),
      );
      await rolledBack((tx) => Promise.all([invoices.issue({}, { tx }), jobs.add("undone", { tx })]));
      await db.transaction((tx) => jobs.add("kept", { tx }), patient);
      await heardOfJob;
      return [...names];
    });
    assert.deepEqual([heard, await waiting], [["jobs"], "kept"]);
  },
);

browserTest("a worker settles a job whose own settlement was rolled back", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const settled = await tab.run(async () => {
    const queue = db.queue("work", { maxAttempts: 1 });
    const handlers = {
      async returns(job) {
        await rolledBack((tx) => job.complete("undone", { tx }));
        return "returned";
      },
      throws: (job) =>
        db.transaction(async (tx) => {
          await job.complete("undone", { tx });
          throw new Error("thrown");
        }, patient),
      // It returns before its transaction rolls back. Completing the job would lose that work.
      leavesEarly: (job) =>
        new Promise((resolve) =>
          rolledBack(async (tx) => {
            await job.complete("undone", { tx });
            resolve("left");
            await sleep(50);
          }),
        ),
      commits: (job) =>
        db.transaction((tx) => job.complete("committed", { tx }).then(() => "ignored"), patient),
    };
    const added = await queue.addMany(Object.keys(handlers).map((payload) => ({ payload })));
    queue.work((job) => handlers[job.payload](job));
    const settled = await Promise.all(added.map(({ id }) => queue.settled(id)));
    return settled.map((job) => `${job.state} ${job.result ?? job.lastError.message}`);
  });
  assert.deepEqual(settled, [
    "done returned",
    "dead thrown",
    "dead The transaction's body threw.",
    "done committed",
  ]);
});

browserTest("a claim that was lost takes its transaction's number back", async ({ newTab, store }) => {
  const tab = await openShop(newTab, store);
  const code = await tab.run(async () => {
    await jobs.add("order");
    const claim = await jobs.claim();
    await jobs.cancel(claim.id);
    const invoicing = async (tx) => {
      await invoices.issue({}, { tx });
      await claim.complete("invoiced", { tx });
    };
    return db.transaction(invoicing, patient).catch((error) => error.code);
  });
  assert.deepEqual([code, await tab.run(() => state())], ["CLAIM_LOST", { ...empty, jobs: ["cancelled"] }]);
});

browserTest("a tab that closes inside a transaction leaves nothing behind", async ({ newTab, store }) => {
  const [tab, other] = [await openShop(newTab, store), await openShop(newTab, store)];
  await tab.run(
    () =>
      new Promise((issued) => {
        db.transaction(async (tx) => {
          issued(await invoices.issue({}, { tx }));
          await new Promise(() => {});
        }, patient);
      }),
  );
  await tab.close();
  assert.deepEqual(await other.run(() => state()), empty);
});

browserTest(
  "close lets a transaction that has begun finish, and refuses the next",
  async ({ newTab, store }) => {
    const tab = await openShop(newTab, store);
    const outcomes = await tab.run(async () => {
      const order = [];
      const issuing = db.transaction(async (tx) => {
        await sleep(50);
        order.push((await invoices.issue({}, { tx })).number);
      }, patient);
      await db.close();
      order.push("closed");
      await issuing;
      return [...order, await db.transaction(() => {}).catch((error) => error.code)];
    });
    assert.deepEqual(outcomes, [1, "closed", "CLOSED"]);
  },
);
