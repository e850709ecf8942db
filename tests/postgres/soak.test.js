import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { browserTest } from "../support/index.js";
import { scaled } from "../support/scale.js";
import { startCluster } from "./support/cluster.js";
import { listen } from "./support/grants.js";
import { seededRandom } from "./support/random.js";
import { rangeEndpoint } from "./support/range-endpoint.js";

const storeCount = 10;
// Both sizes ask for as many ranges, and so meet as many faults.
const documentsEach = scaled({ short: 200, full: 1_000 });
const rangeSize = documentsEach / 20;
const documentsBeforeWipe = (documentsEach * 41) / 100;
const restartAtRequests = [50, 130];

/** A network that loses, delays and repeats what passes through it to `endpointUrl`, and counts how. */
function unreliableNetwork(endpointUrl, cluster) {
  const random = seededRandom("soak");
  const seen = { requests: 0, lostRequests: 0, lostAnswers: 0, delayed: 0, repeated: 0, unavailable: 0 };
  const restarts = [];
  const forward = async (body) => {
    const answer = await fetch(endpointUrl, { method: "POST", body });
    if (answer.status === 503) seen.unavailable++;
    return { status: answer.status, body: await answer.text() };
  };
  const faults = {
    lostRequests: async () => null,
    lostAnswers: (body) => forward(body).then(() => null),
    delayed: (body) => forward(body).then((answer) => sleep(100 + random(400), answer)),
    repeated: async (body) => (await Promise.all([forward(body), forward(body), forward(body)]))[random(3)],
  };
  async function handle(request, response) {
    const body = await text(request);
    if (restartAtRequests.includes(++seen.requests)) {
      restarts.push(Promise.resolve(restarts.at(-1)).then(() => cluster.restart()));
    }
    const fault = Object.keys(faults)[random(12)];
    if (fault) seen[fault]++;
    const answer = await (faults[fault] ?? forward)(body);
    // A gateway's error rather than a cut connection, which the browser would retry by itself.
    response.writeHead(answer?.status ?? 504).end(answer?.body);
  }
  return { handle, seen, restarted: () => Promise.all(restarts) };
}

/** In a page: issues `count` documents from one store, and gives them with the store's audit. */
async function runTill(name, count, size) {
  const db = await counterfoil.open(name, { busyTimeoutMs: 200_000 });
  const fetchRange = async (request, { signal }) => {
    const response = await fetch("/ranges", { method: "POST", body: JSON.stringify(request), signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return response.json();
  };
  const invoices = db.series("invoice", { format: "INV-{n:6}", ranges: { size, fetch: fetchRange } });
  const numbers = [];
  const issue = () =>
    invoices.issue().catch(async (error) => {
      if (error.code !== "EXHAUSTED") throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
      return issue();
    });
  let started = 0;
  const cashier = async () => {
    while (started++ < count) numbers.push((await issue()).number);
  };
  await Promise.all(Array.from({ length: 8 }, cashier));
  const [audit] = await invoices.audit();
  globalThis.tills = { ...globalThis.tills, [name]: invoices };
  return { id: db.id, numbers, audit };
}

browserTest(
  "ten stores share one series through lost answers, a wipe and restarts",
  { timeout: 600_000 },
  async ({ newTabs, server, t }) => {
    const cluster = await startCluster();
    const pool = cluster.pool();
    const endpoint = await listen(rangeEndpoint(pool, () => true));
    const network = unreliableNetwork(endpoint.url, cluster);
    server.route("/ranges", network.handle);
    t.after(async () => {
      endpoint.close();
      await network.restarted();
      await cluster.stop();
    });

    const tabs = await newTabs(2);
    const run = (index, count) => tabs[index % tabs.length].run(runTill, `till ${index}`, count, rangeSize);
    async function runWiped() {
      const before = await run(0, documentsBeforeWipe);
      await tabs[1].run(async () => (await import("idb")).deleteDB("counterfoil:till 0"));
      await assert.rejects(
        tabs[0].run(() => tills["till 0"].issue()),
        { code: "STORE_LOST" },
      );
      return [before, await run(0, documentsEach - documentsBeforeWipe)];
    }
    const others = Array.from({ length: storeCount - 1 }, (_, index) => run(index + 1, documentsEach));
    const stores = (await Promise.all([runWiped(), ...others])).flat();
    await network.restarted();

    const numbers = stores.flatMap((store) => store.numbers);
    assert.equal(numbers.length, storeCount * documentsEach);
    assert.equal(new Set(numbers).size, numbers.length, "a number was issued twice");
    assert.equal(new Set(stores.map(({ id }) => id)).size, storeCount + 1);

    for (const { id, numbers, audit } of stores) {
      assert.equal(audit.issued, numbers.length);
      assert.deepEqual(new Set(audit.gaps.map(({ cause }) => cause)), new Set(["elsewhere"]));
      const { rows } = await pool.query(
        "SELECT generate_series(first, last)::int AS number FROM counterfoil.grants WHERE store_id = $1 ORDER BY 1",
        [id],
      );
      // A retry under a new request id would leak a range, and leave a hole here.
      const granted = rows.map(({ number }) => number);
      assert.deepEqual(
        numbers.sort((a, b) => a - b),
        granted.slice(0, numbers.length),
      );
      assert.ok(granted.length - numbers.length <= 2 * rangeSize, "a store hoards ranges");
    }
    t.diagnostic(JSON.stringify(network.seen));
    for (const [fault, count] of Object.entries(network.seen)) assert.ok(count > 0, `no ${fault}`);
  },
);
