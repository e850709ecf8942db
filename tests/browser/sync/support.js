// Runs `connect` in real tabs against the real `headOffice`, with a network between them that a test can spoil.

import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { PGlite } from "@electric-sql/pglite";
import { headOffice } from "counterfoil/server";
import { deferred } from "../../support/deferred.js";
import { browserTest } from "../../support/index.js";

/** One database serves all the tests of a process, since starting it costs more than most of them. */
let sharedDatabase;

/** A head office at /office, with an account of its own. */
class Office {
  account = randomUUID();
  /** Stands for the app's `authorize`. */
  authorize = () => this.account;
  /** What `onEvent` has heard. */
  events = [];
  /** The body of each request that reached the network. */
  requests = [];
  /**
   * Stands between the tabs and the server, as `(forward, body, response) => Response`. `forward()` gives
   * the server's answer. Giving null cuts the connection.
   */
  network = (forward) => forward();
  #database;
  #server;

  /** Starts the server's process anew, with these options of `headOffice`. */
  async deploy(options, database = this.#database) {
    this.#database = database;
    this.#server = await headOffice(database, {
      authorize: (request) => this.authorize(request),
      onEvent: (event) => void this.events.push(event),
      ...options,
    });
  }

  /** Copies the database. Gives a function that moves the server to that copy. */
  async backUp(t) {
    const copy = await this.#database.clone();
    t.after(() => copy.close());
    return () => this.deploy({}, copy);
  }

  goOffline() {
    this.network = () => null;
  }

  goOnline() {
    this.network = (forward) => forward();
  }

  /**
   * Holds back the next request that carries an event, or with `isStored` its answer. Resolves once it is
   * held, with a function that lets it go on. Other requests pass.
   */
  holdNext({ isStored = false } = {}) {
    const [held, released] = [deferred(), deferred()];
    this.network = async (forward, body) => {
      if (!body.events?.length) return forward();
      this.goOnline();
      const answer = isStored ? await forward() : undefined;
      const passed = deferred();
      held.resolve(() => {
        released.resolve();
        return passed.promise;
      });
      await released.promise;
      return Promise.resolve(answer ?? forward()).finally(passed.resolve);
    };
    return held.promise;
  }

  devices(account = this.account) {
    return this.#server.devices(account);
  }

  async documents(filter, account = this.account) {
    return (await this.#server.documents(account, { limit: 1_000, ...filter })).items;
  }

  /** The texts of the stored documents, sorted. */
  async texts(filter) {
    return (await this.documents(filter)).map((doc) => doc.text).sort();
  }

  /** Each event that `onEvent` has heard, as in "issue R1-1" or "append 2". */
  heard() {
    return this.events.map(({ kind, doc, link }) => `${kind} ${doc?.text ?? link.seq}`);
  }

  retire(device) {
    return this.#server.retire(this.account, device);
  }

  async serve(request, response) {
    const body = await text(request).catch(() => null);
    if (body === null) return;
    const { method, headers } = request;
    const forward = () =>
      this.#server.handle(new Request(`http://${headers.host}/office`, { method, headers, body }));
    const parsed = JSON.parse(body);
    this.requests.push(parsed);
    const answer = await this.network(forward, parsed, response);
    if (!answer) return void response.destroy();
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  }
}

/** Runs in the tab or worker. */
async function setUp(store) {
  globalThis.connect ??= (await import("/dist/sync.js")).connect;
  if (globalThis.document) globalThis.faults = await import("/support/faults.js");
  globalThis.uncaught = [];
  addEventListener("unhandledrejection", ({ reason }) => uncaught.push(String(reason)));
  Object.assign(globalThis, {
    store,
    /** Connects the store as `db`, with the series `receipts`. Gives the device's number. */
    async start(options, name = store) {
      globalThis.db = await connect(name, { url: "/office", ...options });
      globalThis.receipts = db.series("receipts", { by: ["device"], format: "R{device}-{n}" });
      return db.device;
    },
    /** Issues a receipt. Gives its text, or the code of the error. */
    sell: (options) =>
      receipts.issue({}, options).then(
        (doc) => doc.text,
        (error) => error.code,
      ),
    /** Exchanges now. Gives the number of unsent events and the problem. */
    async send() {
      const { unsent, problem } = await db.sync.now();
      return [unsent, problem];
    },
    /** Gives the first value of a `Live`, by default `db.sync`, that passes `check`. */
    async until(check, live = db.sync) {
      let stop;
      const found = await new Promise((resolve) => {
        stop = live.subscribe(({ value }) => value !== undefined && check(value) && resolve(value));
      });
      stop();
      return found;
    },
  });
}

/** Gives a tab or worker `connect`, `faults` and the tools above, and opens nothing. */
export async function equip(context, store) {
  await context.run(setUp, store);
  return context;
}

/** As `equip`, and then connects the store and waits until its first exchanges are over. */
export async function openTill(context, store, options) {
  await equip(context, store);
  await context.run((options) => start(options).then(send), options);
  return context;
}

/**
 * As `browserTest`. The body also gets `office`, `newTill(options, name)` for a new tab that `openTill` has
 * connected, and `newPage()` for one that is only equipped.
 */
export function officeTest(title, ...rest) {
  const body = rest.pop();
  browserTest(title, ...rest, async (context) => {
    const { newTab, server, store } = context;
    sharedDatabase ??= PGlite.create();
    const office = new Office();
    await office.deploy({}, await sharedDatabase);
    server.route("/office", (request, response) => office.serve(request, response));
    await body({
      ...context,
      office,
      newPage: async () => equip(await newTab(), store),
      newTill: async (options, name = store) => openTill(await newTab(), name, options),
    });
  });
}
