// What the endpoint refuses, through `handle` and through `listener`.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { before, test } from "node:test";
import { headOffice } from "counterfoil/server";
import { listen } from "../postgres/support/grants.js";
import { post, SimulatedDevice } from "./support/device.js";
import { newAccount, onEachDatabase } from "./support/offices.js";

const MIB = 1024 * 1024;

await onEachDatabase((db) => {
  let office;
  before(async () => {
    office = await db.office();
  });

  async function served(t, target = office) {
    const server = await listen(target.listener);
    t.after(() => server.close());
    return server.url;
  }

  /** Declares a test for each way of mounting. `run` gets a registered device and `statusOf(body, init)`. */
  function eitherWay(title, run) {
    for (const way of ["handle", "listener"]) {
      test(`${way}: ${title}`, async (t) => {
        const device = await SimulatedDevice.register(
          way === "handle" ? office : await served(t),
          newAccount(),
        );
        await run(
          device,
          async (body, init) => (await post(device.target, device.account, body, init)).status,
        );
      });
    }
  }

  test("there is no head office without authorize, or with other bad arguments", async () => {
    const authorize = () => null;
    const options = [
      undefined,
      {},
      { authorize: "shop" },
      { authorize, onevent() {} },
      { authorize, onEvent: 1 },
      { authorize, minVersion: "2" },
    ];
    for (const given of options)
      await assert.rejects(headOffice(db.database, given), { code: "INVALID_ARGUMENT" });
    for (const database of [undefined, "postgres://", { query() {}, connect() {} }]) {
      await assert.rejects(headOffice(database, { authorize }), { code: "INVALID_ARGUMENT" });
    }
  });

  test("anything but a text from authorize is 401, and the body is left unread", async () => {
    for (const verdict of [null, undefined, "", true, 7, {}, ["shop"], Promise.resolve(false)]) {
      const { handle } = await db.office({ authorize: () => verdict });
      const headers = { "content-type": "application/json" };
      const request = new Request("http://127.0.0.1/", { method: "POST", headers, body: "{}" });
      assert.deepEqual([(await handle(request)).status, request.bodyUsed], [401, false]);
    }
  });

  test("a throw from authorize is logged, and is a 503 that tells nothing", async (t) => {
    const logged = t.mock.method(console, "error", () => {});
    const error = Object.assign(new Error("The password is wrong"), { status: 200 });
    const failing = await db.office({ authorize: () => Promise.reject(error) });
    for (const target of [failing, await served(t, failing)]) {
      assert.deepEqual(await new SimulatedDevice(target, "shop").send(), {
        status: 503,
        error: "Try again later.",
      });
    }
    assert.deepEqual(
      logged.mock.calls.map((call) => call.arguments.at(-1)),
      [error, error],
    );
  });

  test("listener gives authorize the address and the headers", async (t) => {
    const seen = [];
    const url = await served(
      t,
      await db.office({ authorize: (request) => void seen.push(request.url, request.headers.get("cookie")) }),
    );
    await post(`${url}/till?shop=1`, "shop", {}, { headers: { cookie: "session=a" } });
    assert.deepEqual(seen, [`${url}/till?shop=1`, "session=a"]);
  });

  eitherWay("only a POST of JSON is taken", async (device, statusOf) => {
    assert.equal(await statusOf(undefined, { method: "GET" }), 405);
    assert.equal(await statusOf(device.request(), { method: "PUT" }), 405);
    const types = {
      "text/plain": 415,
      "application/x-www-form-urlencoded": 415,
      "multipart/form-data; boundary=application/json": 415,
      "application/json, text/plain": 415,
      "application/json; charset=utf-8, text/plain": 415,
      "application/jsonp": 415,
      "": 415,
      "Application/JSON; charset=utf-8": 200,
    };
    for (const [type, status] of Object.entries(types)) {
      assert.equal(await statusOf(device.request(), { headers: { "content-type": type } }), status, type);
    }
  });

  eitherWay(
    "a body of 4 MiB is taken, and a byte more is 413, with or without a length",
    async (device, statusOf) => {
      for (const [bytes, status] of [
        [4 * MIB, 200],
        [4 * MIB + 1, 413],
        [12 * MIB, 413],
      ]) {
        const body = JSON.stringify(device.request()).padEnd(bytes);
        assert.equal(await statusOf(undefined, { body }), status);
        assert.equal(await statusOf(undefined, { body: new Blob([body]).stream(), duplex: "half" }), status);
      }
    },
  );

  test("an endless body is 413, whatever length it declares", async () => {
    let sent = 0;
    const body = new ReadableStream({
      pull(controller) {
        sent += MIB;
        controller.enqueue(new Uint8Array(MIB).fill(32));
      },
    });
    const { status } = await post(office, "shop", undefined, {
      body,
      duplex: "half",
      headers: { "content-length": "2" },
    });
    assert.deepEqual([status, sent <= 6 * MIB], [413, true]);
  });

  eitherWay("nesting, events and drawn numbers are refused past their limits", async (device, statusOf) => {
    const nested = (levels) =>
      `${JSON.stringify(device.request()).slice(0, -1)},"x":${"[".repeat(levels - 1)}${"]".repeat(levels - 1)}}`;
    for (const [levels, status] of [
      [110, 200],
      [111, 400],
      [MIB, 400],
    ]) {
      assert.equal(await statusOf(undefined, { body: nested(levels) }), status);
    }
    for (let count = 0; count < 501; count++) device.issue();
    assert.equal(await statusOf(device.request({}, 501)), 413);
    assert.equal(await statusOf(device.request({ drawn: Array(2001).fill(device.request().drawn[0]) })), 413);
    assert.deepEqual((await office.documents(device.account)).items, []);
  });

  eitherWay("a malformed request is 400, and changes nothing", async (device, statusOf) => {
    const [event, earlier] = [device.issue(), await office.devices(device.account)];
    const [drawn] = device.request().drawn;
    const withDoc = (fields) => ({ events: [{ ...event, doc: { ...event.doc, ...fields } }] });
    const faults = [
      ...[
        { counterfoil: 2 },
        { id: "1" },
        { claim: null },
        { device: -1 },
        { device: 2 ** 53 },
        { turn: null },
        { time: "now" },
      ],
      ...[
        { events: {} },
        { events: [null] },
        { events: [event, event] },
        { after: { seq: 4, stamp: 1 } },
        { range: null },
      ],
      ...[{ kind: "toString" }, { kind: "void" }, { kind: "append" }, { stamp: 2 ** 48 }].map((fields) => ({
        events: [{ ...event, ...fields }],
      })),
      ...[
        { date: "2026-02-30" },
        { issuedAt: "2026-02-30T10:00:00.000Z" },
        { issuedAt: "+275760-09-13T00:00:00.001Z" },
        { number: 1.5 },
        { key: { a: null } },
      ].map(withDoc),
      { drawn: [{ ...drawn, from: 2 }] },
      { drawn: [{ ...drawn, to: 2 ** 53 }] },
    ];
    for (const fields of faults)
      assert.equal(await statusOf(device.request(fields)), 400, JSON.stringify(fields));
    for (const body of ["", "null", "[]", "{", Uint8Array.of(0x22, 0xff, 0x22)])
      assert.equal(await statusOf(undefined, { body }), 400);
    assert.deepEqual(await office.devices(device.account), earlier);
  });

  test("listener outlives a client that leaves in mid-body, and a malformed Host", async (t) => {
    const url = await served(t);
    const headers = { "content-type": "application/json", authorization: "Bearer shop" };
    const leaving = httpRequest(url, { method: "POST", headers: { ...headers, expect: "100-continue" } });
    await once(
      leaving.on("error", () => {}),
      "continue",
    );
    leaving.write("{", () => leaving.destroy());
    const [response] = await once(
      httpRequest(url, { method: "POST", headers: { ...headers, host: "[" } }).end("{}"),
      "response",
    );
    assert.equal(response.resume().statusCode, 400);
    assert.equal((await SimulatedDevice.register(url, newAccount())).number, 1);
  });
});
