import assert from "node:assert/strict";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { headOffice } from "counterfoil/server";
import { startCluster } from "../../postgres/support/cluster.js";
import { browserTest } from "../../support/index.js";
import { killProcess, startProcess } from "../../support/processes.js";
import { scaled } from "../../support/scale.js";

const DEVICES = 10;
const salesEach = scaled({ short: 40, full: 1_000 });
const tabCount = scaled({ short: 2, full: 10 });
/** Each round of sales meets one of these. */
const faults = scaled({
  short: ["tab", "server", "database", "tab"],
  full: ["tab", "server", "tab", "database", "tab", "server", "tab", "database", "server", "tab"],
});

async function startOffice(cluster) {
  const child = startProcess(
    process.execPath,
    [fileURLToPath(new URL("office-process.js", import.meta.url))],
    {
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      env: { ...process.env, DATABASE: JSON.stringify(cluster.config) },
    },
  );
  const [port] = await once(child, "message");
  return { child, url: `http://127.0.0.1:${port}/office` };
}

/** Deals requests to the servers in turn, as a load balancer would, and counts how they were answered. */
function balancer(offices, statuses) {
  let turn = 0;
  return async (request, response) => {
    let [status, body] = [502, ""];
    try {
      const headers = { "Content-Type": request.headers["content-type"] };
      const { url } = offices[turn++ % offices.length];
      const answer = await fetch(url, { method: "POST", headers, body: await text(request) });
      [status, body] = [answer.status, await answer.text()];
    } catch {
      // The tab or the server has been killed.
    }
    statuses[status] = (statuses[status] ?? 0) + 1;
    response.writeHead(status).end(body);
  };
}

/** Runs in a tab. */
async function openTills(names) {
  const { connect } = await import("counterfoil/sync");
  const openTill = async (name) => {
    const db = await connect(name, { url: "/office", busyTimeoutMs: 200_000 });
    return { name, db, receipts: db.series("receipts", { by: ["device"] }) };
  };
  globalThis.tills = await Promise.all(names.map(openTill));
}

/** Runs in a tab. After a kill it repeats the whole round, as a cashier in doubt would, under the same refs. */
function sellRound(first, last) {
  const sell = async ({ name, receipts }) => {
    for (let sale = first; sale <= last; sale++) await receipts.issue({}, { ref: `${name}/${sale}` });
  };
  return Promise.all(tills.map(sell));
}

/** Runs in a tab. Waits for the tills to send everything by themselves, and gives what each holds. */
function handIn() {
  const report = async ({ name, db, receipts }) => {
    await db.sync.now();
    await new Promise((resolve) => db.sync.subscribe(({ value }) => value?.unsent === 0 && resolve()));
    const [{ issued, gaps }] = await receipts.audit();
    return { name, device: db.device, issued, gaps };
  };
  return Promise.all(tills.map(report));
}

browserTest(
  "ten devices sell through killed tabs, a killed server and a restarted database",
  { killsTabs: true, timeout: 1_200_000 },
  async ({ newTab, server, t }) => {
    const cluster = await startCluster();
    const offices = [];
    t.after(async () => {
      await Promise.all(offices.map(({ child }) => killProcess(child)));
      await cluster.stop();
    });
    const pool = cluster.pool();
    await pool.query("CREATE TABLE sales (id serial, device int, number int, ref text)");
    offices.push(...(await Promise.all([startOffice(cluster), startOffice(cluster)])));
    const statuses = {};
    server.route("/office", balancer(offices, statuses));

    const names = Array.from({ length: DEVICES }, (_, index) => `till ${index}`);
    const tabs = [];
    async function openTab(index) {
      tabs[index] = await newTab();
      await tabs[index].run(
        openTills,
        names.filter((_, till) => till % tabCount === index),
      );
    }
    for (let index = 0; index < tabCount; index++) await openTab(index);

    const roundSize = salesEach / faults.length;
    for (const [round, fault] of faults.entries()) {
      const sell = (tab) => tab.run(sellRound, round * roundSize + 1, (round + 1) * roundSize);
      // Each fault strikes while a server holds a sale that it has written and not committed.
      const [officeIndex, tabIndex] = [round % offices.length, round % tabCount];
      const { child } = offices[officeIndex];
      const paused = once(child, "message");
      child.send("pause");
      const selling = tabs.map(sell);
      await paused;
      if (fault === "server") {
        await killProcess(child);
        offices[officeIndex] = await startOffice(cluster);
      } else if (fault === "database") {
        await cluster.restart();
        child.send("go on");
      } else {
        await tabs[tabIndex].crash();
        child.send("go on");
        selling[tabIndex] = openTab(tabIndex).then(() => sell(tabs[tabIndex]));
      }
      await Promise.all(selling);
    }

    const tills = (await Promise.all(tabs.map((tab) => tab.run(handIn)))).flat();
    const office = await headOffice(pool, { authorize: () => null });
    for (const { name, device, issued, gaps } of tills) {
      assert.deepEqual([issued, gaps], [salesEach, []]);
      const sold = Array.from({ length: salesEach }, (_, index) => ({
        number: index + 1,
        ref: `${name}/${index + 1}`,
      }));
      const { items } = await office.documents("shop", { device, limit: salesEach });
      assert.deepEqual(
        items.map(({ number, ref }) => ({ number, ref })),
        sold,
      );
      const heard = await pool.query("SELECT number, ref FROM sales WHERE device = $1 ORDER BY id", [device]);
      assert.deepEqual(heard.rows, sold);
    }
    assert.deepEqual(
      (await office.devices("shop")).map(({ copyOf, missing, doubles }) => ({ copyOf, missing, doubles })),
      Array(DEVICES).fill({ copyOf: null, missing: [], doubles: 0 }),
    );
    assert.deepEqual(
      offices.map(({ child }) => child.exitCode),
      [null, null],
      "a server did not outlive the database's restart",
    );
    t.diagnostic(`Answers by status: ${JSON.stringify(statuses)}`);
    assert.ok(statuses[502] > 0, "no request met a killed server");
  },
);
