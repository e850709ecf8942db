import assert from "node:assert/strict";
import { browserTest } from "../../support/index.js";
import { joinedTabs, runJoined } from "../../support/sessions.js";

/** Runs in the tab. `watch(query)` gives a live query with its `runs`, its `states`, and `until(check)`. */
function addWatch() {
  globalThis.watch = (query) => {
    const watched = { runs: 0, running: 0, mostAtOnce: 0, states: [] };
    let wake;
    watched.live = db.live(async () => {
      watched.runs++;
      watched.mostAtOnce = Math.max(watched.mostAtOnce, ++watched.running);
      return query().finally(() => watched.running--);
    });
    watched.unsubscribe = watched.live.subscribe((state) => {
      watched.states.push(state);
      wake?.();
    });
    watched.until = async (check) => {
      while (!check(watched.live.get())) await new Promise((resolve) => (wake = resolve));
      return watched.live.get();
    };
    return watched;
  };
}

async function watchingTabs(context, count, options) {
  const tabs = await joinedTabs(context, count, options);
  for (const tab of tabs) await tab.run(addWatch);
  return tabs;
}

browserTest(
  "a burst of 1,000 commits costs few reads in any tab, and the last value is right",
  async (context) => {
    const tabs = await watchingTabs(context, 2, { durability: "default" });
    for (const tab of tabs) {
      await tab.run(() => {
        globalThis.last = watch(() => db.sequence("ids").last());
        return last.until(({ loading }) => !loading);
      });
    }
    const startMs = Date.now();
    await tabs[1].run(async () => {
      const ids = db.sequence("ids");
      for (let commit = 0; commit < 1_000; commit++) await ids.next();
    });
    for (const tab of tabs) {
      const { runs, mostAtOnce, values } = await tab.run(async () => {
        await last.until(({ value }) => value === 1_000);
        return {
          runs: last.runs,
          mostAtOnce: last.mostAtOnce,
          values: last.states.map(({ value }) => value ?? 0),
        };
      });
      context.t.diagnostic(`${runs} reads`);
      // The reads follow how long the burst lasts on this machine, and not how many commits it has.
      assert.ok(runs < 12 + (Date.now() - startMs) / 100, `${runs} reads`);
      assert.equal(mostAtOnce, 1);
      assert.deepEqual(
        values,
        values.toSorted((one, other) => one - other),
      );
    }
  },
);

browserTest("a live query tells each listener at once, and rests while it has none", async (context) => {
  const [tab] = await watchingTabs(context, 1);
  const seen = await tab.run(async () => {
    const logged = [];
    console.error = (error) => logged.push(error.message);
    const ready = watch(async () => (await jobs.counts()).ready);
    const atOnce = ready.states.map(({ value, loading }) => [value ?? null, loading]);
    const leave = ready.live.subscribe(({ value }) => {
      if (value === 1) throw new Error("A listener's own fault");
    });
    await fill("first");
    const isStable = (await ready.until(({ value }) => value === 1)) === ready.live.get();
    await db.idle();
    for (const unsubscribe of [leave, leave, ready.unsubscribe]) unsubscribe();
    const runs = ready.runs;
    await fill("second");
    await db.idle();
    const runsUnheard = ready.runs - runs;
    await new Promise((resolve) => ready.live.subscribe(({ value }) => value === 2 && resolve()));
    const refusal = await codeOf((async () => db.live(jobs.counts()))());
    return { atOnce, isStable, runsUnheard, logged: [...new Set(logged)], refusal };
  });
  assert.deepEqual(seen, {
    atOnce: [[null, true]],
    isStable: true,
    runsUnheard: 0,
    logged: ["A listener's own fault"],
    refusal: "INVALID_ARGUMENT",
  });
});

browserTest("a commit during a run has the query run again", async (context) => {
  const value = await runJoined(context, {}, async () => {
    const live = db.live(async () => {
      const { ready } = await jobs.counts();
      if (ready === 0) await fill("late");
      return ready;
    });
    return new Promise((resolve) => live.subscribe(({ value }) => value && resolve(value)));
  });
  assert.equal(value, 1);
});

browserTest("a busy store keeps the value and is read again, and a wiped one clears it", async (context) => {
  const [tab] = await watchingTabs(context, 1);
  const states = await tab.run(async (store) => {
    let isBusy = false;
    const ready = watch(async () => {
      if (isBusy) throw new counterfoil.CounterfoilError("BUSY");
      return (await jobs.counts()).ready;
    });
    const states = [await ready.until(({ value }) => value === 0)];
    isBusy = true;
    await fill("sale");
    states.push(await ready.until(({ error }) => error));
    await db.idle();
    isBusy = false;
    states.push(await ready.until(({ error }) => !error));
    await counterfoil.destroy(store);
    states.push(await ready.until(({ error }) => error));
    return states.map(({ value, error }) => `${value} ${error?.code}`);
  }, context.store);
  assert.deepEqual(states, ["0 undefined", "0 BUSY", "1 undefined", "undefined STORE_LOST"]);
});

browserTest(
  "a live query never runs unheard, and keeps no value past a sign-out or a close",
  async (context) => {
    const seen = await runJoined(
      context,
      {},
      async (store) => {
        let runs = 0;
        const [unheard, left] = [db.live(async () => ++runs), db.live(() => jobs.counts())];
        const shown = (live, check) =>
          new Promise((resolve) => {
            const values = [];
            const leave = live.subscribe((state) => {
              values.push(state.value);
              if (check(state)) queueMicrotask(() => resolve({ leave, values }));
            });
          });
        (await shown(left, ({ value }) => value)).leave();
        await fill("private");
        await db.idle();
        await db.close({ everywhere: true });
        const { values } = await shown(left, ({ error }) => error);

        const again = await counterfoil.open(store);
        const watched = again.live(() => again.queue("jobs").counts());
        await shown(watched, ({ value }) => value);
        await again.close();
        const kept = [unheard.get().value, ...values, watched.get().value].filter(
          (value) => value !== undefined,
        );
        return { runs, kept };
      },
      context.store,
    );
    assert.deepEqual(seen, { runs: 0, kept: [] });
  },
);

browserTest(
  "a background error goes to the console while only a live query listens",
  async ({ newTab, store }) => {
    const logged = await (await newTab()).run(async (store) => {
      const [db, logged] = [await counterfoil.open(store), []];
      const jobs = db.queue("jobs");
      console.error = (error) => logged.push(error.code);
      db.live(() => jobs.counts()).subscribe(() => {});
      await jobs.add("sale");
      await jobs.drain(async (job) => {
        await job.complete();
        throw new Error("Too late");
      });
      return logged;
    }, store);
    assert.deepEqual(logged, ["CLAIM_LOST"]);
  },
);
