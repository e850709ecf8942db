// The stores that the survey calls. Each shape differs from the other benchmarks in its keys, periods and values.

import { connect } from "counterfoil/sync";
import { times, value } from "../measure.js";

const DAY_MS = 86_400_000;
/** The most documents and jobs that a shop remembers for calls to name. */
const REMEMBERED = 200;

export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10);

const basket = (lines) => ({ total: 1, lines: Array.from({ length: lines }, value) });
const photo = () => new Blob([crypto.getRandomValues(new Uint8Array(60_000))]);

/** `key` and `job` take a document's index and the size of the store. `share` scales that size. */
export const shapes = {
  /** One chained counter, and a plain backlog. */
  till: {
    series: { by: ["type"], period: "fiscalYear", fiscalYearStart: "04-06", chronological: true },
    hasChain: true,
    key: () => ({ type: "R" }),
    data: value,
    job: () => ({}),
  },
  /** A counter and a group for every ten documents, under long keys. */
  customers: {
    series: { by: ["branch", "customer"], period: "quarter", timeZone: "Asia/Kathmandu", maxDaysAhead: 400 },
    key: (index, size) => ({
      branch: "Zürich Süd",
      customer: `客户${String(index % (size / 10)).padStart(24, "0")}`,
    }),
    data: value,
    job: (index, size) => ({
      group: `customer ${index % (size / 10)}`,
      priority: (index * 7919) % 101,
      dedupe: crypto.randomUUID(),
      delayMs: index % 3 === 2 ? DAY_MS + ((index * 7919) % 100_003) * 1000 : 0,
    }),
  },
  /** A counter for each day, and values of 4 KB, of which one in ten has a Blob. */
  photos: {
    share: 0.25,
    series: { by: ["van"], period: "day", dayStartsAt: "04:00", timeZone: "America/St_Johns" },
    key: (index) => ({ van: index % 2 }),
    data: (index) => ({ ...basket(20), photo: index % 10 === 0 ? photo() : null }),
    job: (index) => ({ priority: index % 2 }),
  },
  /** A chained counter for each month, in a store that is tied to head office. */
  connected: {
    share: 0.5,
    isConnected: true,
    series: { by: ["device"], period: "month", timeZone: "Australia/Lord_Howe" },
    hasChain: true,
    key: () => ({}),
    data: () => basket(3),
    job: () => ({}),
  },
};

export class Shop {
  /** What the shop was stocked with, spread evenly over its history. */
  docs = [];
  jobIds = [];
  #turn = 0;

  constructor(shapeName, size) {
    this.shape = shapes[shapeName];
    this.size = size * (this.shape.share ?? 1);
    this.days = Math.ceil(this.size / 25);
    this.name = `${shapeName}-${size}`;
  }

  /** `entry` is the module of one of the package's entries. */
  async open(entry) {
    await this.db?.close();
    this.entry = entry;
    const db = await (this.shape.isConnected
      ? connect(this.name, { url: "/office" })
      : entry.open(this.name));
    const [queue, spare] = [db.queue("outbox"), db.queue("spare")];
    Object.assign(this, { db, queue, spare });
    if (!db.series) return;
    const { series, hasChain } = this.shape;
    const { by, timeZone } = series;
    this.chain = db.chain("books", { by });
    this.series = db.series("sales", { ...series, ...(hasChain && { chain: this.chain }) });
    this.reports = db.series("reports", { timeZone, by: this.shape.isConnected ? by : [] });
    this.granted = db.series("granted", { by, ranges: true });
    this.sequence = db.sequence("tickets", { by });
  }

  /** Stores the documents and jobs from this index, up to `count` of each. */
  async stock(first, count) {
    const { shape, size } = this;
    const indexes = Array.from({ length: Math.min(count, size - first) }, (_, offset) => first + offset);
    const isRemembered = (_, offset) => (first + offset) % Math.ceil(size / REMEMBERED) === 0;
    const docs = await Promise.all(
      indexes.map((index) => {
        const key = shape.key(index, size);
        const date = daysAgo(this.days + 2 - Math.floor((index / size) * this.days));
        if (index % 10 === 0) this.sequence.next(shape.key(index / 10, size));
        if (index % 10 === 0 && !shape.hasChain) this.chain.append(shape.key(index / 10, size), value());
        return this.series.issue(key, { date, ref: `order-${index}`, data: shape.data(index) });
      }),
    );
    const added = await this.queue.addMany(
      indexes.map((index) => ({ payload: shape.data(index), ...shape.job(index, size) })),
    );
    await this.db.sync?.now();
    this.docs.push(...docs.filter(isRemembered));
    this.jobIds.push(...added.filter(isRemembered).map(({ id }) => id));
  }

  /** The calls of queues know nothing of head office, and a connected store leaves its ranges to it. */
  allows({ area, name }) {
    if (!this.shape.isConnected) return area !== "sync";
    return area !== "queue" && !/range|grant|remaining|refill|import|seed/.test(name);
  }

  /** Each call names another key, value, document or job than the one before. */
  #next() {
    return ++this.#turn * 37;
  }

  key = () => this.shape.key(this.#next(), this.size);
  data = () => this.shape.data(this.#next());
  job = () => this.shape.job(this.#next(), this.size);
  doc = () => this.docs[this.#next() % this.docs.length];
  jobId = () => this.jobIds[this.#next() % this.jobIds.length];
  /** Gives a document that no other call will get. */
  takeDoc = () => this.docs.splice(this.#next() % this.docs.length, 1)[0];
  sell = (options) =>
    this.series.issue(this.key(), { ref: crypto.randomUUID(), data: this.data(), ...options });
  add = (options) => this.queue.add(this.data(), { ...this.job(), ...options });
  addSpares = (count) => times(count, () => this.spare.add(this.data()));
}
