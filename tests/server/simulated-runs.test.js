// Replays runs of the simulator (tests/simulation/office) through the real server, which must agree with the
// simulator's model. SIMULATION_SEED and SIMULATION_RUNS choose other runs, or more.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { before, test } from "node:test";
import { ensureRust } from "../../scripts/tools/rust.js";
import { root } from "../../scripts/tools/system.js";
import { post, token } from "./support/device.js";
import { onEachDatabase } from "./support/offices.js";

const ACCOUNT = "shop";

function recordRuns() {
  const directory = mkdtempSync(join(tmpdir(), "counterfoil-runs-"));
  const file = join(directory, "runs.json");
  try {
    ensureRust();
    execFileSync("cargo", ["test", "--quiet", "--test", "simulation", "record_runs", "--", "--ignored"], {
      cwd: root,
      env: { SIMULATION_RUNS: "6", ...process.env, SIMULATION_RECORDING: file },
    });
    return JSON.parse(readFileSync(file, "utf8"));
  } finally {
    rmSync(directory, { recursive: true });
  }
}

/** The same as the model's `label`. */
const label = ({ kind, doc, link }) => `${kind} ${doc ? doc.ref : link.data}`;

/** A value as JSON keeps it, with no null fields, and with each list in a fixed order. */
function plain(value) {
  if (Array.isArray(value))
    return value
      .map((item) => JSON.stringify(plain(item)))
      .sort()
      .map((item) => JSON.parse(item));
  if (value instanceof Date) return value.toISOString();
  if (typeof value !== "object") return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null && field !== undefined);
  return Object.fromEntries(fields.sort().map(([name, field]) => [name, plain(field)]));
}

/** What the model's `state` gives. */
async function stateOf(office) {
  const documents = [];
  for (const isDouble of [false, true]) {
    const { items, next } = await office.documents(ACCOUNT, { doubles: isDouble, limit: 1_000 });
    assert.equal(next, null);
    documents.push(...items.map(({ device, version, receivedAt, ...doc }) => ({ doc, device, isDouble })));
  }
  const numbers = ({ from, to, ...counter }) =>
    Array.from({ length: to - from + 1 }, (_, index) => ({ ...counter, number: from + index }));
  const devices = (await office.devices(ACCOUNT)).map(({ device, copyOf, retired, doubles, missing }) => {
    return { device, copyOf, retired, doubles, missing: missing.flatMap(numbers) };
  });
  return { documents, devices };
}

const runs = recordRuns();

test("the runs hold a restore, a refused event, a copy, a double and a missing number", () => {
  const steps = runs.flatMap((run) => run.steps);
  const devices = steps.flatMap((step) => step.state?.devices ?? []);
  assert.ok(steps.some((step) => step.restore));
  assert.ok(steps.some((step) => step.refused));
  assert.ok(devices.some((device) => device.copyOf));
  assert.ok(devices.some((device) => device.doubles > 0));
  assert.ok(devices.some((device) => device.missing.length > 0));
});

await onEachDatabase((db) => {
  let [heard, refused] = [[], null];
  let office, listeningOffice, tables;
  const forEachTable = (sql) => db.exec(tables.map(sql).join(";"));

  before(async () => {
    office = await db.office();
    listeningOffice = await db.office({
      onEvent(event) {
        if (label(event) === refused) throw new Error("The app refuses this event.");
        heard.push([event.device, label(event)]);
      },
    });
    const names = await db.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'counterfoil'");
    tables = names.map((row) => row.tablename).filter((name) => !["office", "witness"].includes(name));
    // The model leaves no gap after a restore, so that its devices do meet numbers that were given twice.
    await db.exec(`CREATE OR REPLACE FUNCTION counterfoil.gap_since(last_contact_at timestamptz) RETURNS bigint
      LANGUAGE sql RETURN 0; CREATE SCHEMA backup`);
    await forEachTable((name) => `CREATE TABLE backup.${name} (LIKE counterfoil.${name})`);
  });

  const copyTables = (from, to) =>
    forEachTable(
      (name) =>
        `DELETE FROM ${to}.${name}; INSERT INTO ${to}.${name} OVERRIDING SYSTEM VALUE TABLE ${from}.${name}`,
    );

  /** Events are stored one by one for `onEvent` and together without it, so requests take turns at the two. */
  async function exchange(step, index) {
    const isListening = step.refused !== null || index % 2 === 0;
    [heard, refused] = [[], step.refused];
    const request = { counterfoil: 1, id: token(), ...step.request };
    const reply = await post(isListening ? listeningOffice : office, ACCOUNT, request);
    assert.equal(reply.status, step.answer ? 200 : 409, JSON.stringify(reply));
    const { verdict, device, received, delivered, retired, skip, range } = reply;
    assert.deepEqual(
      plain({ verdict, device, received, delivered, retired, skip, range }),
      plain(step.answer ?? {}),
    );
    if (isListening) assert.deepEqual(heard, step.heard);
  }

  async function replay(step, index) {
    if (step.request) await exchange(step, index);
    else if (step.retire) await office.retire(ACCOUNT, step.retire);
    else if (step.backUp) await copyTables("counterfoil", "backup");
    else if (step.restore) await copyTables("backup", "counterfoil");
    else assert.deepEqual(plain(await stateOf(office)), plain(step.state));
  }

  for (const { seed, steps } of runs) {
    test(`the server agrees with the model on seed ${seed}`, async (t) => {
      t.mock.method(console, "error", () => {});
      // The server stops early after a few seconds, which the model never does.
      t.mock.method(performance, "now", () => 0);
      await forEachTable((name) => `DELETE FROM counterfoil.${name}`);
      for (const [index, step] of steps.entries()) {
        await replay(step, index).catch((error) => {
          t.diagnostic(`Step ${index}: ${JSON.stringify(step.request ?? "the state")}`);
          throw error;
        });
      }
    });
  }
});
