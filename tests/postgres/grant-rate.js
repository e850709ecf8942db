// Measures how many ranges a second one PostgreSQL grants, with its default durability.
import { cpus } from "node:os";
import { startCluster } from "./support/cluster.js";
import { grant } from "./support/grants.js";

const CONNECTIONS = 8;
const ROUNDS = 3;
const ROUND_MS = 3_000;
const WARM_UP_MS = 500;
const KEY_COUNTS = [1, 1_000];

async function grantsPerSecond(pool, keyCount, durationMs) {
  const startMs = performance.now();
  let granted = 0;
  const caller = async () => {
    while (performance.now() - startMs < durationMs) {
      await grant(pool, { key: { shop: granted++ % keyCount }, period: "2026", size: 100 });
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, caller));
  return Math.round((granted * 1_000) / (performance.now() - startMs));
}

const cluster = await startCluster();
try {
  const pool = cluster.pool({ max: CONNECTIONS });
  const { rows } = await pool.query("SHOW server_version");
  console.log(
    `PostgreSQL ${rows[0].server_version}, ${CONNECTIONS} connections, ${cpus().length} × ${cpus()[0].model}`,
  );
  await grantsPerSecond(pool, 1, WARM_UP_MS);

  const rates = new Map(KEY_COUNTS.map((keyCount) => [keyCount, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [keyCount, seen] of rates) seen.push(await grantsPerSecond(pool, keyCount, ROUND_MS));
  }
  for (const [keyCount, seen] of rates) {
    seen.sort((a, b) => a - b);
    console.log(
      `${keyCount} key(s): median ${seen[ROUNDS >> 1]} grants a second (${seen[0]} to ${seen.at(-1)})`,
    );
  }
} finally {
  await cluster.stop();
}
