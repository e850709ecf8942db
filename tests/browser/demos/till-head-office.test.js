import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createHeadOffice } from "../../../www/till/head-office.js";
import { scratchDirectory } from "../../support/scratch.js";
import { startSite } from "../../support/site.js";

const receipt = {
  key: { till: "T1" },
  text: "T1-1",
  ref: "basket-1",
  voided: null,
  data: { totalCents: 240 },
};

async function startHeadOffice(t, file) {
  const url = `${(await startSite(t, { headOffice: createHeadOffice(file) })).url}till/api/receipts`;
  return {
    async post(key, body, header = `"${key}"`) {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Idempotency-Key": header },
        body: typeof body === "string" ? body : JSON.stringify(body),
      });
      return response.status;
    },
    storedKeys: async () => (await (await fetch(`${url}?till=T1`)).json()).map(({ uid }) => uid),
  };
}

test("head office stores a repeat once, and refuses a number that belongs to another sale", async (t) => {
  const { post, storedKeys } = await startHeadOffice(t);
  assert.equal(await post("a", receipt), 200);
  assert.equal(await post("a", receipt), 200);
  assert.equal(await post("b", { ...receipt, voided: { reason: "Dropped" } }), 200);
  assert.equal(await post("c", { ...receipt, ref: "basket-2" }), 422);
  assert.deepEqual(await storedKeys(), ["a", "b"]);
});

test("head office refuses a key that is used again for another upload", async (t) => {
  const { post } = await startHeadOffice(t);
  assert.equal(await post("a", receipt), 200);
  assert.equal(await post("a", { ...receipt, text: "T1-2", ref: "basket-2" }), 422);
  assert.equal(await post("a", { ...receipt, data: { totalCents: 999 } }), 422);
});

test("head office takes a key with and without its quotes as one", async (t) => {
  const { post, storedKeys } = await startHeadOffice(t);
  assert.deepEqual([await post("a", receipt, "a"), await post("a", receipt)], [200, 200]);
  assert.deepEqual(await storedKeys(), ["a"]);
});

test("head office stores nothing from a malformed upload", async (t) => {
  const { post, storedKeys } = await startHeadOffice(t);
  for (const body of ["{", "null", { ...receipt, data: {} }, { ...receipt, key: null }]) {
    assert.equal(await post("a", body), 400);
  }
  assert.equal(await post("", receipt), 400);
  assert.equal(await post("a", " ".repeat(100_001)), 413);
  assert.deepEqual(await storedKeys(), []);
});

test("head office knows its keys and numbers after a restart, and drops a line that was cut short", async (t) => {
  const file = join(scratchDirectory(), "uploads.jsonl");
  assert.equal(await (await startHeadOffice(t, file)).post("a", receipt), 200);
  appendFileSync(file, '{"uid":"b","ti');
  const { post } = await startHeadOffice(t, file);
  assert.equal(await post("a", receipt), 200);
  assert.equal(await post("c", { ...receipt, ref: "basket-2" }), 422);
  assert.equal(await post("b", { ...receipt, text: "T1-2", ref: "basket-2" }), 200);
  assert.deepEqual(await (await startHeadOffice(t, file)).storedKeys(), ["a", "b"]);
});
