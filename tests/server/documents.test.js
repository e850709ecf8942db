// What events do to documents, and how documents and devices are read.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { before, test } from "node:test";
import { SimulatedDevice } from "./support/device.js";
import { newAccount, onEachDatabase, storedRows } from "./support/offices.js";

await onEachDatabase((db) => {
  let office;
  before(async () => {
    office = await db.office();
  });
  const register = (account = newAccount()) => SimulatedDevice.register(office, account);
  async function delivered(device, filter) {
    assert.equal((await device.sync()).received, device.events.length);
    return (await office.documents(device.account, filter)).items;
  }
  /** A document as it was sent. */
  const asSent = ({ device: _, version: __, receivedAt: ___, ...doc }) => JSON.parse(JSON.stringify(doc));

  test("a document comes back with its Dates, device, version and time of arrival", async () => {
    const device = await register();
    const issued = device.issue(
      { data: { paidAt: "2026-03-31T10:00:00.000Z" }, personal: "Ada" },
      { chained: true },
    );
    const { doc } = device.erase(device.void(device.amend(issued, { personal: "Eve" })));
    const [{ receivedAt, ...listed }] = await delivered(device);
    assert.ok(Math.abs(receivedAt - Date.now()) < 60_000);
    const dated = (part) => ({ ...part, at: new Date(part.at) });
    const { personal: _, ...kept } = doc;
    assert.deepEqual(listed, {
      ...kept,
      issuedAt: new Date(doc.issuedAt),
      link: dated(doc.link),
      voided: { ...dated(doc.voided), link: dated(doc.voided.link) },
      amended: dated(doc.amended),
      erased: dated(doc.erased),
      device: 1,
      version: 1,
    });
  });

  const odd = "\0 \ud800 \udfff\ud800 \uffff \uffff0000 \\u0000 \\\0 😀 \ufeff \u001f '\"$1";
  const hard = (length) =>
    randomBytes(length).reduce((text, byte) => text + String.fromCharCode(0x4e00 + 77 * byte), "");
  const oddDocuments = {
    "NUL, lone surrogates and their lookalikes": {
      series: odd,
      key: { [odd]: odd },
      period: "\0",
      text: odd,
      ref: odd,
      data: { [odd]: [odd] },
      personal: odd,
      extras: { a: odd },
    },
    "the longest series and key": {
      series: hard(256),
      key: Object.fromEntries(Array.from({ length: 16 }, () => [hard(256), hard(512)])),
    },
    __proto__: JSON.parse(
      '{"key": {"__proto__": "a"}, "data": {"__proto__": {"polluted": true}}, "__proto__": 1}',
    ),
    "extreme numbers": {
      number: 2 ** 53 - 1,
      key: { a: 2 ** 53 - 1 },
      data: [-(2 ** 53 - 1), 1e308, 5e-324, 0.1 + 0.2],
    },
    "the last date": { date: "+275760-09-13", issuedAt: new Date(8.64e15).toISOString() },
    "the first date": { date: "-271821-04-20", issuedAt: new Date(-8.64e15).toISOString() },
    "the year 0": { date: "0000-02-29", issuedAt: "0000-01-01T00:00:00.000Z" },
    "null parts": { data: null, personal: null },
    "100 levels": { data: JSON.parse("[".repeat(100) + "]".repeat(100)) },
    "a mebibyte in each part": { data: "\0".repeat(174_762), personal: "\uffff".repeat(349_524) },
  };
  for (const [name, fields] of Object.entries(oddDocuments)) {
    test(`a document with ${name} comes back equal, is missing no more, and breaks no view`, async () => {
      const device = await register(newAccount() + odd);
      const issued = device.issue(fields);
      const { series, key, period, number, date } = issued.doc;
      await device.sync({}, 0);
      assert.deepEqual((await office.devices(device.account))[0].missing, [
        { series, key, period, from: number, to: number },
      ]);
      const filter = { series, from: date, to: date };
      assert.equal(
        JSON.stringify((await delivered(device, filter)).map(asSent)),
        JSON.stringify([issued.doc]),
      );
      const { doc } = device.void(issued, { reason: odd });
      assert.deepEqual((await delivered(device, filter)).map(asSent), [doc]);
      assert.deepEqual((await office.devices(device.account))[0].missing, []);
      await db.sql(
        "SELECT max(d::text) IS NULL FROM counterfoil.documents d WHERE received_at >= now() - interval '1 hour'",
      );
      assert.equal({}.polluted, undefined);
    });
  }

  test("any event stores its document if that has not arrived", async () => {
    const device = await register();
    const issued = [device.issue(), device.issue(), device.issue()];
    device.events = [];
    const events = [device.void(issued[0]), device.amend(issued[1], { data: 1 }), device.erase(issued[2])];
    assert.deepEqual(
      (await delivered(device)).map(asSent),
      JSON.parse(JSON.stringify(events.map(({ doc }) => doc))),
    );
  });

  test("a void takes only voided, and a second void only misdated", async () => {
    const device = await register();
    const issued = device.issue();
    const { doc } = device.void({ ...issued, doc: { ...issued.doc, data: "other" } });
    device.void(issued, { reason: "Another reason", misdated: true });
    assert.deepEqual((await delivered(device)).map(asSent), [
      { ...issued.doc, voided: { ...doc.voided, misdated: true } },
    ]);
  });

  test("a change goes to the document of its own origin", async () => {
    const device = await register();
    const [first, double] = [
      device.issue({ number: 1, data: "first" }),
      device.issue({ number: 1, data: "double" }),
    ];
    device.void(double);
    device.amend(first, { data: "amended" });
    const brief = (docs) => docs.map(({ data, voided }) => [data, voided !== null]);
    assert.deepEqual(brief(await delivered(device)), [["amended", false]]);
    assert.deepEqual(brief(await delivered(device, { doubles: true })), [["double", true]]);
    assert.equal((await office.devices(device.account))[0].doubles, 1);
  });

  for (const part of ["personal", "data"]) {
    test(`erased ${part} is in no table, and no copy brings it back`, async () => {
      const device = await register();
      const secret = `secret of ${device.account}`;
      const issued = device.issue({ [part]: secret }, { chained: true });
      Object.assign(issued.link, { data: secret });
      await device.sync();
      const copy = device.clone();
      assert.ok((await storedRows(db)).includes(secret));
      device.erase(issued);
      await device.sync();
      const [known] = copy.events;
      copy.record("issue", { doc: known.doc, origin: known.origin });
      copy.void(copy.amend(known, { [part]: secret }));
      copy.leave();
      const [doc] = await delivered(copy);
      assert.deepEqual(
        [doc.personal, doc.data, doc.amended.count],
        [undefined, part === "data" ? undefined : { cents: 1250 }, 1],
      );
      assert.ok(!(await storedRows(db)).includes(secret));
    });
  }

  test("documents are listed by date and arrival, filtered, and paged both ways", async () => {
    const first = await register();
    const second = await register(first.account);
    for (const day of [3, 1, 2]) first.issue({ date: `2026-03-0${day}` });
    second.issue({ date: "2026-03-02", series: `${"x".repeat(64)}a` });
    second.issue({ date: "2026-03-01", series: `${"x".repeat(64)}b` });
    await first.sync();
    await second.sync();
    async function pages(filter) {
      const { items, next } = await office.documents(first.account, filter);
      return [
        items.map(({ text }) => text).join(" "),
        ...(next === null ? [] : await pages({ ...filter, after: next })),
      ];
    }
    assert.deepEqual(await pages({ limit: 5 }), ["T1-2 T2-2 T1-3 T2-1 T1-1"]);
    assert.deepEqual(await pages({ limit: 3 }), ["T1-2 T2-2 T1-3", "T2-1 T1-1"]);
    assert.deepEqual(await pages({ limit: 2, reverse: true }), ["T1-1 T2-1", "T1-3 T2-2", "T1-2"]);
    assert.deepEqual(await pages({ limit: 1, device: 2 }), ["T2-2", "T2-1"]);
    assert.deepEqual(await pages({ series: `${"x".repeat(64)}a` }), ["T2-1"]);
    assert.deepEqual(await pages({ from: "2026-03-02", device: 1, series: "receipt", to: undefined }), [
      "T1-3 T1-1",
    ]);
    assert.deepEqual(await pages({ from: "2026-03-02", to: "2026-03-02" }), ["T1-3 T2-1"]);
    assert.deepEqual(await pages({ doubles: true }), [""]);
  });

  test("devices gives the last contact, with the version and the clock's error", async () => {
    const device = await register();
    const time = Date.now() + 86_400_000;
    await device.sync({ time, version: 3 });
    const [{ lastContactAt, clockSkewMs, ...rest }] = await office.devices(device.account);
    assert.ok(Math.abs(lastContactAt - Date.now()) < 60_000);
    assert.equal(lastContactAt.getTime() + clockSkewMs, time);
    assert.deepEqual(rest, {
      device: 1,
      version: 3,
      retired: false,
      copyOf: null,
      missing: [],
      doubles: 0,
      brokenLink: null,
    });
  });

  test("accounts never touch each other, even with the same log, claim, numbers and origins", async () => {
    const shop = newAccount();
    const device = await register(`${shop}\ud800`);
    const issued = device.issue({ personal: "Ada" }, { chained: true });
    device.issue();
    const stranger = new SimulatedDevice(office, `${shop}\ud801`);
    Object.assign(stranger, {
      events: structuredClone(device.events),
      state: { ...device.state, account: null },
    });
    await device.sync({}, 1);
    const state = async () => [await office.devices(device.account), await office.documents(device.account)];
    const earlier = await state();

    stranger.erase(stranger.void(issued));
    await stranger.send(stranger.request({ drawn: [{ ...stranger.request().drawn[0], of: 2 }] }));
    await office.retire(stranger.account, 1);
    assert.equal((await office.documents(stranger.account)).items.length, 2);
    assert.deepEqual(await state(), earlier);
    const second = await register(device.account);
    assert.deepEqual(
      [second.number, (await second.sync()).skip, (await second.range()).range.from],
      [2, [], 1],
    );
    await assert.rejects(office.retire(stranger.account, 2), { name: "CounterfoilError", code: "NOT_FOUND" });
  });

  test("an account that was never met has nothing", async () => {
    assert.deepEqual(await office.devices("nobody"), []);
    assert.deepEqual(await office.documents("nobody"), { items: [], next: null });
    await assert.rejects(office.retire("nobody", 1), { code: "NOT_FOUND" });
  });

  test("bad arguments are INVALID_ARGUMENT", async () => {
    const filters = [
      ...[
        null,
        "receipt",
        [],
        { serie: "receipt" },
        { series: 1 },
        { device: "1" },
        { device: 1.5 },
        { doubles: 1 },
      ],
      ...[
        { from: "2026-02-30" },
        { to: new Date() },
        { limit: 0 },
        { limit: 10_001 },
        { after: "x" },
        { after: null },
      ],
    ];
    const calls = [
      ...[undefined, "", 1, {}].flatMap((account) =>
        ["devices", "documents", "retire"].map((name) => [name, account]),
      ),
      ...[undefined, "1", -1, 2 ** 53, Number.NaN].map((device) => ["retire", "shop", device]),
      ...filters.map((filter) => ["documents", "shop", filter]),
    ];
    for (const [name, ...values] of calls) {
      const expected = { name: "CounterfoilError", code: "INVALID_ARGUMENT" };
      await assert.rejects(office[name](...values), expected, `${name} ${JSON.stringify(values)}`);
    }
  });

  test("the view gives a document as ordinary columns", async () => {
    const device = await register();
    device.issue({ period: "2026", ref: "basket-1", personal: { name: "A\0" } });
    await device.sync();
    const rows = await db.sql(
      "SELECT to_jsonb(d) - 'received_at' - 'issued_at' AS row, issued_at FROM counterfoil.documents d WHERE account = $1",
      [device.account],
    );
    const row = {
      ...{
        account: device.account,
        series: "receipt",
        key: { device: 1 },
        period: "2026",
        number: 1,
        text: "T1-1",
      },
      ...{
        date: "2026-03-31",
        ref: "basket-1",
        data: { cents: 1250 },
        personal: { name: "A\uffff0000" },
        extras: null,
      },
      ...{
        voided: null,
        amended: null,
        erased: null,
        device: 1,
        version: 1,
        is_double: false,
        from_retired: false,
      },
    };
    assert.deepEqual(rows, [{ row, issued_at: new Date("2026-03-31T10:00:00.000Z") }]);
  });
});
