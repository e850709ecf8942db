import { execFile, spawn } from "node:child_process";
import { randomInt, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chown, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { ensurePostgres } from "../../../scripts/tools/postgres.js";

const HOST = "127.0.0.1";
// PostgreSQL refuses to run as root.
const NOBODY = 65534;
const owner = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

export const rangesSql = await readFile(new URL("../../../pkg/ranges.sql", import.meta.url), "utf8");

/** Starts a PostgreSQL of its own on loopback, in a temporary folder, with ranges.sql loaded. */
export async function startCluster(settings = {}) {
  const programs = ensurePostgres();
  const folder = await mkdtemp(join(tmpdir(), "counterfoil-postgres-"));
  const asOwner = { ...owner, cwd: folder, env: { ...process.env, LC_ALL: "C" } };
  const config = {
    host: HOST,
    port: await freePort(),
    user: "test",
    password: randomUUID(),
    database: "postgres",
  };
  const pools = [];

  await writeFile(join(folder, "password"), config.password);
  if (owner.uid) await chown(folder, owner.uid, owner.gid);
  const creation = [
    "-D",
    "data",
    "-U",
    config.user,
    "--pwfile=password",
    "--auth=password",
    "-E",
    "UTF8",
    "--no-sync",
  ];
  await promisify(execFile)(join(programs, "initdb"), creation, asOwner);

  const flags = Object.entries({
    listen_addresses: HOST,
    port: config.port,
    unix_socket_directories: "",
    ...settings,
  });
  const launch = () => launchServer(programs, flags, asOwner);
  let server = await launch();

  const cluster = {
    config,
    /** The variables by which `pg` and PostgreSQL's programs find this cluster. */
    env: {
      PGHOST: config.host,
      PGPORT: config.port,
      PGUSER: config.user,
      PGPASSWORD: config.password,
      PGDATABASE: config.database,
    },
    /** A pool that outlives restarts and ends with the cluster. */
    pool(options) {
      const pool = new pg.Pool({ ...config, ...options });
      // A restart ends idle connections; the pool replaces them.
      pool.on("error", () => {});
      pools.push(pool);
      return pool;
    },
    /** One connection, which the caller ends. */
    async connect() {
      const client = new pg.Client(config);
      client.on("error", () => {});
      await client.connect();
      return client;
    },
    /** Stops with no checkpoint, as a crash would, and recovers from the log. */
    async restart() {
      await server.crash();
      server = await launch();
    },
    async stop() {
      await Promise.all(pools.map((pool) => pool.end()));
      await server.crash();
      await rm(folder, { recursive: true });
    },
  };
  try {
    await cluster.pool({ maxUses: 1 }).query(rangesSql);
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}

async function launchServer(programs, flags, asOwner) {
  const options = ["-D", "data", ...flags.flatMap(([name, value]) => ["-c", `${name}=${value}`])];
  const child = spawn(join(programs, "postgres"), options, {
    ...asOwner,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const quit = () => child.kill("SIGQUIT");
  process.once("exit", quit);
  const exited = once(child, "close").finally(() => process.off("exit", quit));

  await new Promise((resolve, reject) => {
    let log = "";
    child.stderr.on("data", function watch(chunk) {
      log += chunk;
      if (!log.includes("ready to accept connections")) return;
      child.stderr.off("data", watch).resume();
      resolve();
    });
    exited.then(() => reject(new Error(`PostgreSQL did not start:\n${log}`)), reject);
  });
  return {
    async crash() {
      quit();
      await exited;
    },
  };
}

/** Below the ports that the system hands out, so that nothing takes ours during a restart. */
async function freePort() {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    const probe = createServer().listen(port, HOST);
    try {
      await once(probe, "listening");
      await probe[Symbol.asyncDispose]();
      return port;
    } catch (error) {
      if (error.code !== "EADDRINUSE") throw error;
    }
  }
}
