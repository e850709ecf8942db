// PostgreSQL is the oracle: the same steps must give the same rows and the same errors.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { browserTest } from "../support/index.js";
import { scaled } from "../support/scale.js";
import { startCluster } from "./support/cluster.js";
import { newPlay, playAct, randomRound, recordDeath, sessionCount } from "./support/interleavings.js";

const roundCount = scaled({ short: 4, full: 100 });
/** They share the deaths of their round, and a store, which gets slower with each queue. */
const interleavingsEachRound = scaled({ short: 50, full: 100 });
/** Each holds up to six connections, of the server's hundred. */
const playsAtOnce = 4;

/** A claim is an open transaction on a connection of its own, and a session is the connections that it holds. */
async function playOnPostgres(pool, deaths, { name, priorities, acts }) {
  const clients = new Map();
  const play = newPlay();
  // With no parameters, several statements can share a round trip.
  const isInQueue = `queue = '${name}'`;
  const end = async (place, ending) => {
    await clients.get(place).query(ending);
    clients.get(place).release();
    clients.delete(place);
  };
  async function lock({ session, slot }, clause) {
    const place = `${session}/${slot}`;
    const client = await pool.connect();
    clients.set(place, client);
    const outcome = await client
      .query(`BEGIN; SELECT id, payload FROM jobs WHERE ${isInQueue} AND NOT done ${clause}`)
      .then(
        ([, { rows }]) => rows[0] ?? null,
        (error) => (error.code === "55P03" ? "LOCKED" : Promise.reject(error)),
      );
    if (outcome?.id) client.jobId = outcome.id;
    else await end(place, "ROLLBACK");
    return outcome;
  }
  const system = {
    claim: (step) => lock(step, "ORDER BY priority DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED"),
    claimById: (step) => lock(step, `AND id = ${step.id} FOR UPDATE NOWAIT`),
    release: ({ session, slot }) => end(`${session}/${slot}`, "ROLLBACK"),
    complete({ session, slot }) {
      const place = `${session}/${slot}`;
      return end(
        place,
        `UPDATE jobs SET done = true WHERE ${isInQueue} AND id = ${clients.get(place).jobId}; COMMIT`,
      );
    },
  };
  async function die(session) {
    for (const [place, client] of clients) {
      if (!place.startsWith(`${session}/`)) continue;
      clients.delete(place);
      client.release(true);
      // Waits until the server has noticed that the connection is gone.
      await pool.query("SELECT FROM jobs WHERE queue = $1 AND id = $2 FOR UPDATE", [name, client.jobId]);
    }
    recordDeath(session, play);
  }

  await pool.query(
    `INSERT INTO jobs SELECT $1, id, 'payload ' || id, priority, false
     FROM unnest($2::int[]) WITH ORDINALITY AS given (priority, id)`,
    [name, priorities],
  );
  for (const [index, steps] of acts.entries()) {
    await playAct(system, name, steps, play);
    if (index < deaths.length) await die(deaths[index]);
  }
  const { rows } = await pool.query(
    `WITH free AS (SELECT id FROM jobs WHERE queue = $1 FOR UPDATE SKIP LOCKED)
     SELECT CASE WHEN done THEN 'done' WHEN id IN (TABLE free) THEN 'ready' ELSE 'running' END AS state
     FROM jobs WHERE queue = $1 ORDER BY id`,
    [name],
  );
  for (const place of clients.keys()) await end(place, "ROLLBACK");
  return { trace: play.trace, states: rows.map(({ state }) => state) };
}

/** Plays a round's interleavings, a few at a time. */
async function playAllOnPostgres(pool, { deaths, interleavings }) {
  const [waiting, plays] = [interleavings.entries(), []];
  const player = async () => {
    for (const [which, interleaving] of waiting)
      plays[which] = await playOnPostgres(pool, deaths, interleaving);
  };
  await Promise.all(Array.from({ length: playsAtOnce }, player));
  return plays;
}

/** In a page: opens a session that takes its steps through `perform`. */
async function openSession(store) {
  // Only the browser's freeing of the lock may end a session here, never silence.
  globalThis.db = await counterfoil.open(store, { unresponsiveAfterMs: 3_600_000, busyTimeoutMs: 200_000 });
  const claims = new Map();
  globalThis.perform = async (action, { name, slot, id }) => {
    const place = `${name}/${slot}`;
    if (action === "complete" || action === "release") return claims.get(place)[action]();
    try {
      const claim = await (action === "claim" ? db.queue(name).claim() : db.queue(name).claimById(id));
      claims.set(place, claim);
      return claim && { id: claim.id, payload: claim.payload };
    } catch (error) {
      return error.code;
    }
  };
}

/** In a page: the locks that are held exclusively, which are those of living sessions. */
const sessionLocks = async () =>
  (await navigator.locks.query()).held.filter(({ mode }) => mode === "exclusive");

/** Sends the calls of one tick in one message, since a message costs more than a call. */
function batchedSender(currentTab) {
  let batch = null;
  return async (call) => {
    if (!batch) {
      const calls = [];
      const outcomes = setImmediate().then(() => {
        batch = null;
        return currentTab().run((calls) => Promise.all(calls.map((call) => perform(...call))), calls);
      });
      batch = { calls, outcomes };
    }
    const index = batch.calls.push(call) - 1;
    return (await batch.outcomes)[index];
  };
}

/** Plays a round's interleavings side by side, a queue each, on one tab for each session. */
async function playInTabs(tabs, kill, store, { deaths, interleavings }) {
  for (const tab of tabs) await tab.run(openSession, store);
  await tabs[0].run(
    async (interleavings) => {
      const jobs = (priorities) =>
        priorities.map((priority, index) => ({ payload: `payload ${index + 1}`, priority }));
      await Promise.all(
        interleavings.map(({ name, priorities }) => db.queue(name).addMany(jobs(priorities))),
      );
    },
    interleavings.map(({ name, priorities }) => ({ name, priorities })),
  );

  const senders = Array.from(tabs, (_, session) => batchedSender(() => tabs[session]));
  const act = (action) => (step) => senders[step.session]([action, step]);
  const system = Object.fromEntries(
    ["claim", "claimById", "complete", "release"].map((action) => [action, act(action)]),
  );
  const plays = interleavings.map(newPlay);
  for (let index = 0; index <= deaths.length; index++) {
    await Promise.all(
      interleavings.map(({ name, acts }, which) => playAct(system, name, acts[index], plays[which])),
    );
    if (index === deaths.length) break;
    const session = deaths[index];
    await kill(session);
    await tabs[session].run(openSession, store);
    for (const play of plays) recordDeath(session, play);
  }

  const states = await tabs[0].run(
    async (names) => {
      const statesOf = async (name) => (await db.queue(name).list()).items.map(({ state }) => state);
      return Promise.all(names.map(statesOf));
    },
    interleavings.map(({ name }) => name),
  );
  for (const tab of tabs) await tab.run(() => db.close());
  return plays.map(({ trace }, which) => ({ trace, states: states[which] }));
}

browserTest(
  `${(roundCount * interleavingsEachRound).toLocaleString("en")} interleavings agree with SKIP LOCKED and NOWAIT`,
  { browsers: ["chromium"], killsTabs: true, timeout: scaled({ short: 900_000, full: 3_600_000 }) },
  async ({ newTab, newTabs, t }) => {
    const cluster = await startCluster({ fsync: "off" });
    t.after(() => cluster.stop());
    const pool = cluster.pool({ max: 50 });
    // Each death costs a new connection, and checking a SCRAM password is much of that.
    await pool.query(
      `SET password_encryption = md5; ALTER ROLE CURRENT_USER PASSWORD '${cluster.config.password}'`,
    );
    await pool.query(
      "CREATE TABLE jobs (queue text, id int, payload text, priority int, done boolean, PRIMARY KEY (queue, id))",
    );

    const tabs = await newTabs(sessionCount);
    let deathCount = 0;
    async function kill(session) {
      const survivor = tabs[(session + 1) % sessionCount];
      const { id } = await tabs[session].run(async () =>
        (await db.status()).sessions.find(({ self }) => self),
      );
      const way = ["crash", "close", "reload"][deathCount++ % 3];
      await tabs[session][way]();
      if (way !== "reload") tabs[session] = await newTab();
      // Waits until the browser has freed the lock.
      await survivor.waitFor(
        `async (id) => !(await (${sessionLocks})()).some(({ name }) => name.includes(id))`,
        id,
      );
    }

    const seen = {};
    for (let seed = 1; seed <= roundCount; seed++) {
      const round = randomRound(seed, interleavingsEachRound);
      const [ours, oracle] = await Promise.all([
        playInTabs(tabs, kill, `round ${seed}`, round),
        playAllOnPostgres(pool, round),
      ]);
      for (const [which, { name }] of round.interleavings.entries()) {
        const theirs = oracle[which];
        assert.deepEqual({ name, ...ours[which] }, { name, ...theirs });
        for (const { action, outcome } of theirs.trace) {
          const kind = `${action} ${outcome?.id ? "row" : outcome}`.replace(" undefined", "");
          seen[kind] = (seen[kind] ?? 0) + 1;
        }
      }
    }
    t.diagnostic(`${deathCount} tabs died; ${JSON.stringify(seen)}`);
    assert.deepEqual(Object.keys(seen).sort(), [
      "claim null",
      "claim row",
      "claimById LOCKED",
      "claimById null",
      "claimById row",
      "complete",
      "death holding",
      "death idle",
      "release",
    ]);
  },
);
