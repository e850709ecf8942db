import assert from "node:assert/strict";
import { test } from "node:test";
import { startSite } from "../support/site.js";

const receipt = {
  key: { till: "T1" },
  text: "T1-1",
  ref: "basket-1",
  voided: null,
  data: { totalCents: 240 },
};

async function startHeadOffice(t) {
  const url = `${(await startSite(t)).url}till/api/receipts`;
  return {
    async post(key, body) {
      const response = await fetch(url, {
        method: "POST",
        headers: { "Idempotency-Key": key },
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
  assert.equal(await post("c", { ...receipt, ref: "basket-2" }), 409);
  assert.deepEqual(await storedKeys(), ["a", "b"]);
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
