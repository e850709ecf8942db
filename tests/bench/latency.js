// How long things take to begin: a job in another tab, a dead tab's job, the first number.

/** From `add` in one tab until a broadcast from the other's handler comes back, so a little over. */
export async function wakeUp({ newTab, rounds, record }) {
  const [adder, worker] = [await newTab(), await newTab()];
  await worker.run(async () => {
    const { queue } = await (await import("/tests/bench/page/contenders.js")).counterfoil("wake-up");
    const channel = new BroadcastChannel("started");
    queue.work(() => channel.postMessage(0));
  });
  for (let round = 0; round < rounds; round++) {
    const { wakeMs, commitMs } = await adder.run(async () => {
      const { eventOf, msOf, untilClock, value } = await import("/tests/bench/page/measure.js");
      const { counterfoil, raw } = await import("/tests/bench/page/contenders.js");
      const [ours, floor] = [await counterfoil("wake-up"), await raw("floor")];
      const channel = new BroadcastChannel("started");
      const [wakes, commits] = [[], []];
      for (let sample = 0; sample < 41; sample++) {
        // Both start from an idle browser.
        await untilClock(Date.now() + 15);
        wakes.push(await msOf(() => Promise.all([eventOf(channel, "message"), ours.queue.add(value())])));
        await untilClock(Date.now() + 15);
        commits.push(await msOf(floor.next));
      }
      await Promise.all([ours.close(), floor.close()]);
      const median = (samples) => samples.sort((a, b) => a - b)[20];
      return { wakeMs: median(wakes), commitMs: median(commits) };
    });
    record("wake-up ms", wakeMs);
    record("raw commit ms", commitMs);
  }
}

/** The holder has a claim and a bare Web Lock. The other tab notes when it gets each. */
export async function handover({ browser, newTab, rounds, record }) {
  browser.killsTabs = true;
  const heir = await newTab();
  for (const ending of ["close", "crash"]) {
    for (let round = 0; round < rounds; round++) {
      const [holder, name] = [await newTab(), crypto.randomUUID()];
      await holder.run(async (name) => {
        const { queue } = await (await import("/tests/bench/page/contenders.js")).counterfoil(name);
        await queue.add(1);
        await queue.claim();
        await new Promise((held) => navigator.locks.request(name, () => new Promise(held)));
      }, name);
      await heir.run(async (name) => {
        const { queue } = await (await import("/tests/bench/page/contenders.js")).counterfoil(name);
        globalThis.handedOver = Promise.all([
          navigator.locks.request(name, () => Date.now()),
          new Promise((started) => queue.work(() => started(Date.now()))),
        ]);
        await queue.counts();
        await new Promise((settled) => setTimeout(settled, 500));
      }, name);
      const startMs = Date.now();
      await holder[ending]();
      const [lockMs, jobMs] = await heir.run(() => globalThis.handedOver);
      record(`${ending} lock ms`, lockMs - startMs);
      record(`${ending} job ms`, jobMs - startMs);
      await holder.close();
    }
  }
}

/** In a new tab of a new origin, where the store is created, and then in a second tab, which finds it. */
export async function coldStart({ newOrigin, rounds, record }) {
  for (let round = 0; round < rounds; round++) {
    for (const contender of ["dexie", "counterfoil"]) {
      const newTab = await newOrigin();
      for (const visit of ["first", "later"]) {
        const tab = await newTab();
        const ms = await tab.run(async (contender) => {
          const { msOf, untilClock } = await import("/tests/bench/page/measure.js");
          const contenders = await import("/tests/bench/page/contenders.js");
          // The browser is still busy with the new tab.
          await untilClock(Date.now() + 1000);
          return msOf(async () => (await contenders[contender]("cold")).issue());
        }, contender);
        record(`${visit} visit ${contender} ms`, ms);
        await tab.close();
      }
    }
  }
}
