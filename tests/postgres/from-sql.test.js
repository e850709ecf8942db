import assert from "node:assert/strict";
import { test } from "node:test";
import { codeBlock } from "../support/markdown.js";
import { startCluster } from "./support/cluster.js";

const sql = (name) => codeBlock("docs/guides/from-sql.md", name);

test("the SQL in the page for people from SQL gives the results that it states", async (t) => {
  const cluster = await startCluster();
  const sessions = [];
  t.after(async () => {
    for (const session of sessions) await session.end();
    await cluster.stop();
  });
  while (sessions.length < 3) sessions.push(await cluster.connect());
  const [first] = sessions;
  await first.query(sql("control-table") + sql("job-table"));

  const numbers = [];
  for (const key of [
    [2016, "A"],
    [2016, "A"],
    [2016, "B"],
    [2017, "A"],
  ]) {
    numbers.push((await first.query(sql("next"), key)).rows[0].last);
  }
  assert.deepEqual(numbers, [1, 2, 1, 1]);

  const claimed = [];
  for (const session of sessions) {
    await session.query("BEGIN");
    claimed.push((await session.query(sql("claim"))).rows);
  }
  assert.deepEqual(claimed, [[{ id: 2 }], [{ id: 4 }], []]);
  await assert.rejects(first.query("SELECT FROM jobs WHERE id = 4 FOR UPDATE NOWAIT"), { code: "55P03" });
});
