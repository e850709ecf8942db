import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { rangeEndpoint } from "../../docs/examples/range-endpoint.js";
import { startCluster } from "./support/cluster.js";
import { listen, rangeRequest } from "./support/grants.js";

let cluster;
let pool;
let server;
before(async () => {
  cluster = await startCluster();
  pool = cluster.pool();
  server = await listen(
    rangeEndpoint(pool, async (request) => request.headers.authorization === "Bearer till"),
  );
});
after(() => {
  server.close();
  return cluster.stop();
});
beforeEach(() => pool.query("TRUNCATE counterfoil.counters, counterfoil.grants"));

async function send(body, options) {
  const response = await fetch(server.url, {
    method: "POST",
    headers: { authorization: "Bearer till" },
    body,
    ...options,
  });
  return { status: response.status, ...(await response.json()) };
}
const ask = (fields, options) => send(JSON.stringify(rangeRequest(fields)), options);
const counters = async () => (await pool.query("SELECT series, key FROM counterfoil.counters")).rows;

test("a request is answered with numbers, and its repeat with the same ones", async () => {
  assert.deepEqual(await ask({ requestId: "a" }), { status: 200, from: 1, to: 10 });
  assert.deepEqual(await ask({ size: " 5 " }), { status: 200, from: 11, to: 15 });
  assert.deepEqual(await ask({ requestId: "a" }), { status: 200, from: 1, to: 10 });
});

test("a request id used for another key is a conflict", async () => {
  await ask({ requestId: "a" });
  const { status, error } = await ask({ requestId: "a", key: { type: "B" } });
  assert.equal(status, 409);
  assert.match(error, /already used/);
});

test("of two keys that print alike, only the first to ask is granted numbers", async () => {
  const [first, second] = [
    { shop: "a-b", till: "c" },
    { shop: "a", till: "b-c" },
  ].map((key) => ({ key, signature: "A-B-C-#" }));
  assert.deepEqual(await ask(first), { status: 200, from: 1, to: 10 });
  const { status, error } = await ask({ ...second, period: "2027" });
  assert.equal(status, 409);
  assert.match(error, /prints like another key/);
  assert.deepEqual(await ask({ ...first, key: { shop: "A-B", till: "C" } }), {
    status: 200,
    from: 11,
    to: 20,
  });
  assert.deepEqual(await ask({ ...second, series: "credit" }), { status: 200, from: 1, to: 10 });
});

test("a caller that is not authorised gets nothing", async () => {
  assert.deepEqual(await ask({}, { headers: {} }), { status: 403, error: "not allowed" });
  assert.deepEqual(await counters(), []);
});

test("a bad request is refused and changes nothing", async () => {
  assert.equal((await send(undefined, { method: "GET" })).status, 405);
  assert.equal((await ask({ series: "x".repeat(20_000) })).status, 413);
  for (const body of ["", "{", "null", "[]", "7", "{}"]) assert.equal((await send(body)).status, 400, body);
  const bad = [
    { series: { name: "invoice" } },
    { series: "nul\0" },
    { requestId: 7 },
    { key: undefined },
    { key: ["A"] },
    { key: { type: "\ud800" } },
    { key: { type: "nul\0" } },
    { period: { year: 2026 } },
    { signature: null },
    ...[undefined, 0, 1.5, "many", 2 ** 40].map((size) => ({ size })),
  ];
  for (const fields of bad) assert.equal((await ask(fields)).status, 400, JSON.stringify(fields));
  assert.deepEqual(await counters(), []);
});

test("quotes, backslashes and SQL in names stay text", async () => {
  const text = `o'brien "\\ %s $1'); select 1; -- 請求書`;
  const fields = { requestId: text, storeId: text, series: text, key: { [text]: text } };
  assert.deepEqual(await ask(fields), { status: 200, from: 1, to: 10 });
  const folded = `o'brien"\\%s$1');select 1;--請求書`;
  assert.deepEqual(await counters(), [{ series: text, key: { [text]: folded } }]);
});

test("a database failure is logged, and the caller is told only to retry", async (t) => {
  const logged = t.mock.method(console, "error", () => {});
  await pool.query("ALTER SCHEMA counterfoil RENAME TO away");
  const answer = await ask({});
  await pool.query("ALTER SCHEMA away RENAME TO counterfoil");
  assert.deepEqual(answer, { status: 503, error: "try again later" });
  assert.equal(logged.mock.callCount(), 1);
  assert.deepEqual(await ask({}), { status: 200, from: 1, to: 10 });
});
