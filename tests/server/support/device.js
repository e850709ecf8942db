// A simulated device that speaks docs/reference/protocol.md. It has no storage, and retries nothing by itself.

import { createHash, randomBytes, randomInt } from "node:crypto";
import canonicalize from "canonicalize";
import { rangeRequest } from "../../postgres/support/grants.js";

export const token = () => randomBytes(16).toString("hex");

/**
 * Posts a body for an account, and gives `{ status, ...answer }`.
 * `target` is a head office or the URL of one.
 */
export async function post(target, account, body, init = {}) {
  const authorization = `Bearer ${encodeURIComponent(JSON.stringify(account).slice(1, -1))}`;
  const request = new Request(typeof target === "string" ? target : "http://127.0.0.1/", {
    method: "POST",
    body: JSON.stringify(body),
    ...init,
    headers: { "content-type": "application/json", authorization, ...init.headers },
  });
  const response = await (typeof target === "string" ? fetch(request) : target.handle(request));
  return { status: response.status, ...(await response.json()) };
}

export class SimulatedDevice {
  /** The fields that every exchange carries. Tests may change them. */
  state = {
    account: null,
    device: null,
    claim: token(),
    version: 1,
    turn: { number: 1, token: token(), previous: null },
    log: token(),
    wanted: null,
    copyOf: null,
    retired: false,
  };
  /** The whole log, and how much of it the server has acknowledged. */
  events = [];
  received = 0;
  lastNumber = 0;
  lastLink = null;

  constructor(target, account) {
    this.target = target;
    this.account = account;
  }

  /** A new device that has its number. */
  static async register(target, account, state) {
    const device = new SimulatedDevice(target, account);
    Object.assign(device.state, state);
    await device.sync();
    return device;
  }

  get number() {
    return this.state.device;
  }

  /** Adds an event to the log, and gives it. */
  record(kind, fields) {
    const position = { seq: this.events.length + 1, stamp: randomInt(2 ** 48 - 1) };
    const event = { ...position, version: this.state.version, kind, ...fields };
    this.events.push(event);
    return event;
  }

  /** Issues the next receipt, with `fields` laid over it. `chained` gives it a default link. */
  issue(fields = {}, { chained = false } = {}) {
    const number = fields.number ?? ++this.lastNumber;
    const doc = {
      series: "receipt",
      key: { device: this.number },
      period: null,
      number,
      text: `T${this.number}-${number}`,
      date: "2026-03-31",
      issuedAt: "2026-03-31T10:00:00.000Z",
      ref: null,
      data: { cents: 1250 },
      voided: null,
      ...fields,
    };
    const link = chained ? this.#link("issue", { doc: draftOf(doc), data: doc.data }) : undefined;
    if (link) doc.link = stubOf(link);
    return this.record("issue", { doc, origin: token(), link });
  }

  /** Voids the document of an earlier event. */
  void({ doc, origin }, fields) {
    const voided = { reason: "Wrong table", at: "2026-03-31T11:00:00.000Z", ...fields };
    const link = doc.link && this.#link("void", { doc: draftOf(doc), reason: voided.reason });
    if (link) voided.link = stubOf(link);
    return this.record("void", { doc: { ...doc, voided }, origin, link });
  }

  /** Gives the document of an earlier event the `data` or `personal` in `parts`. */
  amend({ doc, origin }, parts) {
    const amended = {
      reason: "A typo",
      at: "2026-03-31T12:00:00.000Z",
      count: (doc.amended?.count ?? 0) + 1,
    };
    return this.record("amend", { doc: { ...doc, ...parts, amended }, origin });
  }

  /** Erases the `personal` of an earlier event's document, or else its `data`, in the whole log. */
  erase({ doc, origin }) {
    const part = "personal" in doc ? "personal" : "data";
    for (const event of this.events) if (event.origin === origin) delete event.doc[part];
    const erased = { reason: "The customer asked", at: "2026-03-31T13:00:00.000Z" };
    return this.record("erase", { doc: { ...doc, [part]: undefined, erased }, origin });
  }

  append(data) {
    return this.record("append", { link: { ...this.#link("append", { doc: null, data }), doc: null, data } });
  }

  #link(kind, hashed) {
    const seq = (this.lastLink?.seq ?? 0) + 1;
    const previous = this.lastLink?.value ?? null;
    const entry = { key: { device: this.number }, seq, at: "2026-03-31T10:00:00.000Z", kind, previous };
    const value = createHash("sha256")
      .update(canonicalize({ ...entry, ...hashed }))
      .digest("hex");
    this.lastLink = { chain: "journal", ...entry, value, default: true };
    return { ...this.lastLink };
  }

  /** The next exchange's body, with up to `most` events and with `fields` laid over it. */
  request(fields = {}, most = 500) {
    const last = this.events[this.received - 1];
    const unsent = this.events.slice(this.received);
    return {
      counterfoil: 1,
      id: token(),
      ...this.state,
      time: Date.now(),
      after: last ? { seq: last.seq, stamp: last.stamp } : null,
      events: unsent.slice(0, most),
      drawn: drawnOf(unsent),
      ...fields,
    };
  }

  /** Sends a body, and changes nothing here, as when the answer is lost. */
  send(body = this.request()) {
    return post(this.target, this.account, body);
  }

  /** Takes an answer. If it accepts the turn, the device moves on to the next. */
  take(answer) {
    if (answer.verdict !== "accepted") return answer;
    const { account, device, retired, received } = answer;
    const { number, token: previous } = this.state.turn;
    Object.assign(this.state, {
      account,
      device,
      retired,
      turn: { number: number + 1, token: token(), previous },
    });
    this.received = received;
    return answer;
  }

  /** Makes one exchange, and gives its answer. */
  async sync(fields, most) {
    return this.take(await this.send(this.request(fields, most)));
  }

  /** Asks for a range, and gives the answer. */
  range(fields) {
    const { account, device, claim } = this.state;
    const range = rangeRequest({ requestId: token(), ...fields });
    return this.send({ counterfoil: 1, id: token(), account, device, claim, range });
  }

  /** A copy, as of a cloned profile. */
  clone() {
    const { target, account, ...stored } = this;
    return Object.assign(new SimulatedDevice(target, account), structuredClone(stored));
  }

  /** Has the next exchange ask for a new number, as a store does once it knows that it is a copy. */
  leave() {
    const turn = { number: 1, token: token(), previous: null };
    Object.assign(this.state, { device: null, claim: token(), copyOf: this.number, turn });
  }
}

const stubOf = ({ seq, at, value }) => ({ seq, at, value });

function draftOf({ series, key, period, number, text, date, issuedAt, ref, extras }) {
  return { series, key, period, number, text, date, issuedAt, ref, extras };
}

/** The stretches of numbers that these events issue. */
function drawnOf(events) {
  const drawn = [];
  for (const { kind, doc } of events) {
    if (kind !== "issue") continue;
    const { series, key, period, number } = doc;
    const last = drawn.at(-1);
    const continues = last?.to === number - 1 && last.series === series && last.period === period;
    if (continues && JSON.stringify(last.key) === JSON.stringify(key)) last.to = number;
    else drawn.push({ series, key, period, from: number, to: number, of: null });
  }
  return drawn.slice(0, 2000);
}
