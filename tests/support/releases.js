// Runs the first release and today's build side by side.

import assert from "node:assert/strict";
import { join } from "node:path";
import { ensureRelease, firstRelease } from "../../scripts/tools/release.js";
import { browserTest } from "./index.js";
import { joinHeld } from "./patience.js";

const releasedBuild = "/released/index.js";
const todaysBuilds = { counterfoil: "/dist/index.js", "counterfoil/queue": "/dist/queue.js" };

/**
 * Declares a test for each of today's `entries`. Its body runs four times, each on a new store: either
 * release creates the store, and either is `one`, with the other as `other`.
 *
 * The body also gets those two tabs as `old` and `today`, joined as by `joinHeld`, and `start(context,
 * build)`, which joins one more. Afterwards the store must be in `format`: in format 1 the release must
 * open it and find nothing missing, and in a later one it must refuse and change nothing.
 */
export function mixedTest(title, ...rest) {
  const body = rest.pop();
  const { entries = Object.keys(todaysBuilds), format = 1 } = rest[0] ?? {};
  for (const entry of entries) {
    browserTest(`${title} (${entry})`, async (context) => {
      context.server.mount("/released/", join(ensureRelease(firstRelease), "pkg/dist"));
      const [old, today] = await context.newTabs(2, "/blank.html");
      const builds = new Map([
        [old, releasedBuild],
        [today, todaysBuilds[entry]],
      ]);
      const orders = [
        [old, today],
        [today, old],
      ];
      for (const [index, [joiners, [one, other]]] of pairs(orders).entries()) {
        const store = `${context.store}-${index}`;
        const start = (session, build) => startSession(session, build, store);
        for (const tab of joiners) await start(tab, builds.get(tab));
        await old.run(leaveNumbers);
        await body({ one, other, old, today, start });
        await (format === 1 ? checkStillReadable(old, today) : checkRefused(old, today));
        assert.equal(await old.run(storedFormat), format);
      }
    });
  }
}

const pairs = (items) => items.flatMap((first) => items.map((second) => [first, second]));

async function startSession(context, build, store) {
  await context.run(async (build) => {
    globalThis.counterfoil = await import(build);
  }, build);
  return Object.assign(await joinHeld(context, store), { build });
}

/** So that the last audit has something to lose, whatever the test does. */
async function leaveNumbers() {
  await db.series("receipts").issue();
}

async function checkStillReadable(old, today) {
  for (const tab of [old, today]) {
    assert.deepEqual(await tab.run(() => db.close().then(reported)), []);
  }
  const { gaps, receipt } = await old.run(async () => {
    const db = await counterfoil.open(store);
    const { series, queues } = await db.status();
    await Promise.all(queues.map(({ name }) => db.queue(name).list()));
    const audits = await Promise.all(series.map(({ name, options }) => db.series(name, options).audit()));
    const { number } = await db.series("receipts").issue();
    await db.close();
    return { gaps: audits.flat().flatMap(({ gaps }) => gaps), receipt: number };
  });
  assert.deepEqual({ gaps, receipt }, { gaps: [], receipt: 2 });
}

async function checkRefused(old, today) {
  await today.run(() => db.close());
  const { codes, isUnchanged } = await old.run(async () => {
    const before = await faults.fingerprint(store);
    const codes = await faults.outcomes([
      db.series("receipts").issue(),
      jobs.add("late"),
      counterfoil.open(store),
    ]);
    await db.close();
    return { codes, isUnchanged: before === (await faults.fingerprint(store)) };
  });
  assert.deepEqual({ codes, isUnchanged }, { codes: Array(3).fill("NEWER_FORMAT"), isUnchanged: true });
}

/** The header's first field, behind its list of stamps, each of two uints. */
async function storedFormat() {
  const bytes = await faults.behindItsBack(store, (objects) => faults.answer(objects.get(["h"])));
  const lastBytes = bytes.filter((byte) => byte < 0x80);
  return lastBytes[1 + 2 * lastBytes[0]];
}
