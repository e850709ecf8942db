// Seeded changes to sound requests. `npm run fuzz -- server` runs the same check, guided by coverage.

import assert from "node:assert/strict";
import { test } from "node:test";
import { seededRandom } from "../postgres/support/random.js";
import { checkBody, soundRequests } from "./support/fuzzing.js";
import { onEachDatabase } from "./support/offices.js";

const SEED = process.env.FUZZ_SEED ?? "1";
const CASES = Number(process.env.FUZZ_CASES ?? 300);

const oddValues = [
  ...[
    undefined,
    null,
    true,
    false,
    0,
    -1,
    1,
    2,
    1.5,
    1e-320,
    1e21,
    1e308,
    2 ** 31,
    2 ** 48,
    2 ** 52,
    2 ** 53 - 1,
    2 ** 53,
  ],
  ...[
    "",
    " ",
    "1",
    "\0",
    "\ud800",
    "\uffff",
    "\\u0000",
    "x".repeat(500),
    "F".repeat(32),
    "issue",
    "void",
    "amend",
    "erase",
    "seed",
    "lost",
  ],
  ...[
    "0000-01-01",
    "+275760-09-13",
    "0000-01-01T00:00:00.000Z",
    "+275760-09-13T23:00:00.000Z",
    "2026-03-31T24:00:00.000Z",
  ],
  ...[
    [],
    [[]],
    [null],
    {},
    { at: "2026-03-31T10:00:00.000Z" },
    { toJSON: 1, toString: 1, length: 1 },
    JSON.parse('{"__proto__": 1}'),
  ],
];
const fieldNames = [
  "link",
  "doc",
  "counter",
  "range",
  "erased",
  "amended",
  "voided",
  "data",
  "personal",
  "reason",
  "count",
];

/** Every `[owner, name]` in a value. */
function placesOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((name) => [[value, name], ...placesOf(value[name])]);
}

function mutate(request, random) {
  const pick = (list) => list[random(list.length)];
  const copy = structuredClone(request);
  for (let changes = 1 + random(2); changes > 0; changes--) {
    const places = placesOf(copy);
    const [[owner, name], [source, field]] = [pick(places), pick(places)];
    const value = structuredClone(random(4) ? pick(oddValues) : source[field]);
    owner[random(5) || Array.isArray(owner) ? name : pick(fieldNames)] = value;
  }
  return JSON.stringify(copy);
}

await onEachDatabase((db) => {
  test("no request gets a 5xx, or stores what cannot be read", async () => {
    const offices = [await db.office(), await db.office({ onEvent() {} })];
    const [random, requests] = [seededRandom(`${SEED} ${db.kind}`), soundRequests()];
    const statuses = [];
    for (let index = 0; index < CASES; index++) {
      const request = requests[index % requests.length];
      const isSound = index < requests.length;
      const body = isSound ? JSON.stringify(request) : mutate(request, random);
      const status = await checkBody(offices[random(2)], db.sql, `shop ${index}`, body).catch((cause) => {
        throw new Error(`Case ${index} of seed ${SEED}: ${body}`, { cause });
      });
      assert.ok(!isSound || status === 200, body);
      statuses.push(status);
    }
    for (const status of [200, 400])
      assert.ok(statuses.filter((each) => each === status).length > CASES / 10);
  });
});
