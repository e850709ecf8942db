// The server's side of the load in kills-page.js: it keeps what the tabs report, and their latest backup.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { buffer, json } from "node:stream/consumers";

/** A call that was under way is in doubt, and a later one is refused. */
const isFromStoppedWasm = ({ isInDoubt, error }) => isInDoubt || error.includes("WebAssembly crashed");

export class Office {
  acknowledged = [];
  /** `file`, and `writesBefore`: how many of `acknowledged` had come in before it was begun. */
  latestBackup;
  /** A tab that was stopped inside the wasm rightly doubts its calls, if it outlives their five seconds. */
  closedMidScript = new Set();
  #errors = [];
  #reportCounts = new Map();
  #news = new EventEmitter();
  #rest;

  constructor(server) {
    server.route("/acknowledged", async (request, response) => {
      // A kill can cut a request short.
      const report = await json(request).catch(() => null);
      if (report) this.#take(report);
      await this.#rest;
      response.end();
    });
    server.route("/backup-begins", async (_, response) => {
      await this.#rest;
      response.end(String(this.acknowledged.length));
    });
    server.route("/backup-ends", async (request, response) => {
      const file = await buffer(request).catch(() => null);
      const writesBefore = Number(new URL(request.url, server.origin).searchParams.get("writesBefore"));
      if (file) this.latestBackup = { file, writesBefore };
      this.#news.emit("news");
      response.end();
    });
  }

  #take({ tabId, writes }) {
    for (const write of writes) {
      if (write.kind !== "error") this.acknowledged.push(write);
      else if (!(isFromStoppedWasm(write) && this.closedMidScript.has(tabId)))
        this.#errors.push({ tabId, ...write });
    }
    this.#reportCounts.set(tabId, this.#reportsOf(tabId) + 1);
    this.#news.emit("news");
  }

  #reportsOf(tabId) {
    return this.#reportCounts.get(tabId) ?? 0;
  }

  assertNoErrors() {
    assert.deepEqual(this.#errors, []);
  }

  /** Waits for news until `isMet`. An error in a tab ends the wait, since it has stopped a part of the load. */
  async until(isMet) {
    for (this.assertNoErrors(); !isMet(); this.assertNoErrors()) await once(this.#news, "news");
  }

  awaitReports(tabId, count) {
    const wanted = this.#reportsOf(tabId) + count;
    return this.until(() => this.#reportsOf(tabId) >= wanted);
  }

  /** Holds back the answers that the load waits for, which leaves the machine to `work`. */
  restDuring(work) {
    this.#rest = work.catch(() => {});
    return work;
  }
}
