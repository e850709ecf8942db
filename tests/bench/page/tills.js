// Two tills whose sales reach a server: one through `connect`, and one through `enqueue` and a `sender`.
// `upload` sends a backlog. `nextDelivery` resolves when the store has noted that the next sale arrived.

import { open } from "counterfoil";
import { sender } from "counterfoil/http";
import { connect } from "counterfoil/sync";
import { median, msOf, untilClock, value } from "./measure.js";

const SERIES = { by: ["device"], period: "year", format: "INV-{YYYY}-{device}-{n:5}" };
/** Long enough for whatever a till still does after a delivery. */
const REST_MS = 250;
const SINGLE_SALES = 9;

export async function connected(name) {
  const db = await connect(name, { url: "/office" });
  const invoices = db.series("invoices", SERIES);
  return {
    db,
    sell: () => invoices.issue({}, { ref: crypto.randomUUID(), data: value() }),
    async upload() {
      // The first try may join one that the server refused while it was still down.
      if ((await db.sync.now()).unsent > 0) await db.sync.now();
    },
    nextDelivery: () =>
      new Promise((resolve) => {
        const before = db.sync.get().value.lastContactAt;
        const stop = db.sync.subscribe(({ value: { unsent, lastContactAt } }) => {
          if (unsent === 0 && lastContactAt > before) resolve(stop());
        });
      }),
  };
}

export async function enqueued(name) {
  const db = await open(name);
  const [invoices, outbox] = [db.series("invoices", SERIES), db.queue("outbox")];
  const request = ({ payload }) =>
    new Request("/receipts", { method: "POST", body: JSON.stringify(payload) });
  const send = sender(outbox, { request });
  let onDone;
  async function deliver(job) {
    await job.complete(await send(job));
    onDone();
  }
  const deliveries = (count) =>
    new Promise((resolve) => {
      // The worker starts with the first wish for a delivery.
      if (!onDone) outbox.work(deliver);
      onDone = () => --count === 0 && resolve();
    });
  return {
    db,
    sell: () => invoices.issue({ device: 1 }, { ref: crypto.randomUUID(), data: value(), enqueue: outbox }),
    upload: deliveries,
    nextDelivery: () => deliveries(1),
  };
}

/** The median costs of one sale at a quiet till. */
export async function costsOfSale(till) {
  const { tally } = await import("./tally.js");
  const samples = [];
  await untilClock(Date.now() + REST_MS);
  while (samples.length < SINGLE_SALES) {
    const delivered = till.nextDelivery();
    let ms;
    let sale;
    const whole = await tally(async () => {
      ms = await msOf(async () => {
        sale = await tally(till.sell);
        await delivered;
      });
      await untilClock(Date.now() + REST_MS);
    });
    samples.push({ "sale requests": sale.requests, "delivery requests": whole.requests, "delivery ms": ms });
  }
  const typical = (cost) => [cost, median(samples.map((sample) => sample[cost]))];
  return Object.fromEntries(Object.keys(samples[0]).map(typical));
}
