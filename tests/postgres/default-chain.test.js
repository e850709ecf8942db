import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ensurePython } from "../../scripts/tools/verifactu-lint.js";
import { browserTest, root } from "../support/index.js";
import { startCluster } from "./support/cluster.js";

/** Runs in the tab, and gives each job's payload as JSON. The data is what jsonb reorders or respells. */
async function sellOddities(store) {
  const db = await counterfoil.open(store);
  const [chain, enqueue, till] = [db.chain("books", { by: ["till"] }), db.queue("outbox"), { till: 7 }];
  const sales = db.series("sales", { by: ["till", "type"], period: "year", chain });
  const refunds = db.series("refunds", {
    by: ["till"],
    extras: ["clerk"],
    format: "R{till}/{clerk}/{n}",
    chain,
  });
  const oddities = [
    { zz: 1, a: 2, 10: 3, 9: 4, "": 5, "\ufb33": 6, "😀": 7, É: 8, ["__proto__"]: 9, toJSON: 10 },
    [0.1 + 0.2, -0, 1e-6, 1e-7, -1.5e-9, 5e-324, 2 ** 53 - 1, 1e15, 123456.789, 100],
    Array.from({ length: 500 }, (_, index) => Math.sin(index) * 10 ** ((index % 45) - 30)),
    '"\\/\b\f\n\r\t\u0001\u001f\u007f\u2028\uffff e\u0301 é \\u0000',
    { paidAt: new Date(0), absent: undefined, empty: [[], {}], flags: [true, false, null] },
    null,
    undefined,
  ];
  for (const data of oddities) {
    const sale = await sales.issue({ ...till, type: "F" }, { data, personal: "Roth", enqueue });
    await chain.append(till, data, { doc: data === null ? undefined : sale, enqueue });
  }
  const refund = await refunds.issue(till, { data: -300, ref: "é", extras: { clerk: "K" }, enqueue });
  await refunds.void(refund, { reason: "Wrong till", enqueue });
  return (await enqueue.list()).items.map(({ payload }) => JSON.stringify(payload));
}

browserTest("a Python script verifies a default chain from its jsonb", async ({ newTab, store, t }) => {
  const cluster = await startCluster();
  const session = await cluster.connect();
  t.after(async () => {
    await session.end();
    await cluster.stop();
  });
  await session.query("CREATE TABLE received (id serial, payload jsonb)");
  for (const payload of await (await newTab()).run(sellOddities, store)) {
    await session.query("INSERT INTO received (payload) VALUES ($1)", [payload]);
  }
  const verify = async () => {
    const { rows } = await session.query("SELECT payload::text FROM received ORDER BY id");
    const input = rows.map(({ payload }) => payload).join("\n");
    return JSON.parse(
      execFileSync(ensurePython(), [join(root, "tests/postgres/verify_chain.py"), "till"], { input }),
    );
  };
  assert.deepEqual(await verify(), [16, null]);
  await session.query("UPDATE received SET payload = payload - 'personal'");
  assert.deepEqual(await verify(), [16, null]);
  await session.query("UPDATE received SET payload = jsonb_set(payload, '{data}', '-3') WHERE id = 15");
  assert.deepEqual(await verify(), [14, 15]);
  await session.query("DELETE FROM received WHERE id = 4");
  assert.deepEqual(await verify(), [3, 5]);
});
