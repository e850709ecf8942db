// What the seeded test and `npm run fuzz` share: sound requests to start from, and the check of any body.

import assert from "node:assert/strict";
import { post, SimulatedDevice } from "./device.js";

/** Requests of a new store that between them have every field and kind of event. */
export function soundRequests() {
  const bodyOf = (fill, fields) => {
    const device = new SimulatedDevice();
    device.state.device = 1;
    fill(device);
    return JSON.parse(JSON.stringify(device.request({ device: null, wanted: 1, ...fields })));
  };
  const place = { series: "invoice", key: { shop: "A" }, period: "2026" };
  const { counterfoil, id, claim } = bodyOf(() => {});
  return [
    bodyOf((device) => device.void(device.issue({ extras: { vat: 1 } }, { chained: true }))),
    bodyOf((device) => device.erase(device.amend(device.issue({ personal: "Ada" }), { data: 1 }))),
    bodyOf((device) => [
      device.issue({ number: 1 }),
      device.void(device.issue({ number: 1 }), { misdated: true }),
    ]),
    bodyOf((device) => {
      device.record("seed", {
        link: { ...device.append({ total: 1 }).link, seq: 2, kind: "seed", reason: "Moved" },
      });
      device.record("grant", { counter: { ...place, last: 5 } });
      device.record("lost");
    }),
    bodyOf(() => {}, { device: 2, copyOf: 1, retired: true, drawn: [{ ...place, from: 1, to: 9, of: 1 }] }),
    bodyOf(() => {}, { after: { seq: 1, stamp: 1 } }),
    {
      counterfoil,
      id,
      claim,
      account: null,
      device: 1,
      range: { ...place, requestId: "r", storeId: "s", size: 10, signature: "s" },
    },
  ];
}

/**
 * Whatever `body` is, the answer is no 5xx, a refusal changes nothing, a repeat changes nothing more, and
 * all that was stored can be read. Gives the status.
 */
export async function checkBody(office, query, account, body) {
  const claim = /"claim":"([0-9a-f]{32})"/.exec(body)?.[1];
  if (claim && String(body).includes('"range"')) await SimulatedDevice.register(office, account, { claim });
  const state = async () => [
    (await office.devices(account)).map(({ lastContactAt: _, clockSkewMs: __, ...device }) => device),
    await office.documents(account),
    await office.documents(account, { doubles: true }),
    await query("SELECT d::text FROM counterfoil.documents d WHERE account = $1 ORDER BY 1", [account]),
    await query("SELECT l::text FROM counterfoil.links l WHERE account = $1 ORDER BY 1", [account]),
  ];
  const earlier = await state();
  const { status, time: _, ...answer } = await post(office, account, undefined, { body });
  assert.ok([200, 400, 403, 409, 413].includes(status), `status ${status}`);
  const later = await state();
  if (status !== 200) {
    assert.deepEqual(later, earlier);
    return status;
  }
  const { time: __, ...repeated } = await post(office, account, undefined, { body });
  // `delivered` tells of the requests before this one, so the repeat's takes in the first.
  const progress = "delivered" in answer && { delivered: Math.max(answer.delivered, answer.received) };
  assert.deepEqual(repeated, { status, ...answer, ...progress });
  assert.deepEqual(await state(), later);
  return status;
}
