// Only an answer that proves itself the server's, to this request, counts.

import assert from "node:assert/strict";
import { holdRequestLimits } from "../../support/clock.js";
import { officeTest, openTill } from "./support.js";

/** The server holds each of these receipts once, and took nobody for a copy. */
async function assertDelivered(office, count) {
  assert.deepEqual(
    office.heard(),
    Array.from({ length: count }, (_, index) => `issue R1-${index + 1}`),
  );
  assert.deepEqual(
    (await office.devices()).map(({ device, missing, doubles }) => [device, missing, doubles]),
    [[1, [], 0]],
  );
}

officeTest("no false or broken answer counts, and none is the end", async ({ office, newTill, server }) => {
  const tab = await newTill();
  let cached;
  office.network = async (forward) => {
    cached = await (await forward()).text();
    return new Response(cached);
  };
  await tab.run(() => send());
  const altered = (change) => async (forward) =>
    Response.json({ ...(await (await forward()).json()), ...change });
  server.route("/sign-in", "<h1>Sign in</h1>");
  const networks = {
    "a captive portal": ["server", () => new Response("<h1>Welcome to the café</h1>")],
    "an echo": ["server", (_, body) => Response.json(body)],
    "a cached answer": ["server", () => new Response(cached)],
    "an empty answer": ["server", () => new Response(null, { status: 204 })],
    "a bare null": ["server", () => Response.json(null)],
    "a redirect": ["server", () => Response.redirect(`${server.origin}/sign-in`, 302)],
    "a refusal of any size": ["server", () => new Response("", { status: 413 })],
    "a bad request": ["server", () => new Response("", { status: 400 })],
    "a gateway's error": ["server", (forward) => forward().then(() => new Response("", { status: 504 }))],
    "half an answer": [
      "server",
      async (forward) => new Response((await (await forward()).text()).slice(0, -9)),
    ],
    "a later protocol": ["server", altered({ counterfoil: 2 })],
    "an unknown verdict": ["server", altered({ verdict: "maybe" })],
    "a verdict that is the package's own": ["server", altered({ verdict: "signedOut" })],
    "another device's number": ["server", altered({ device: 9 })],
    "no count": ["server", altered({ received: undefined })],
    "a lost answer": ["offline", (forward) => forward().then(() => null)],
    "a connection that is cut in mid-answer": [
      "offline",
      async (forward, _, response) => {
        const answer = await (await forward()).text();
        response.writeHead(200, { "Content-Length": answer.length + 100 });
        await new Promise((resolve) => response.write(answer.slice(0, 20), resolve));
      },
    ],
  };
  let sold = 0;
  for (const [what, [problem, network]] of Object.entries(networks)) {
    office.network = network;
    const found = await tab.run(async () => {
      const before = db.sync.get().value.lastContactAt;
      await sell();
      return [...(await send()), +db.sync.get().value.lastContactAt === +before];
    });
    assert.deepEqual(found, [++sold, problem, true], what);
  }
  office.goOnline();
  assert.deepEqual(await tab.run(() => send()), [0, null]);
  await assertDelivered(office, sold);
});

officeTest("a request that a proxy delivers twice or late makes no copy", async ({ office, newTill }) => {
  const tab = await newTill();
  const earlier = [];
  office.network = async (forward) => {
    earlier.push(forward);
    await Promise.all(earlier.map((again) => again()));
    return forward();
  };
  for (let sale = 0; sale < 3; sale++) assert.deepEqual(await tab.run(() => sell().then(send)), [0, null]);
  await assertDelivered(office, 3);
});

officeTest("a proxy with a small limit gets smaller requests", async ({ office, newTill }) => {
  const tab = await newTill();
  office.network = (forward, body) =>
    JSON.stringify(body).length > 5_000 ? new Response("", { status: 413 }) : forward();
  const state = await tab.run(async () => {
    await Promise.all(Array.from({ length: 20 }, () => sell({ data: "x".repeat(1_000) })));
    return send();
  });
  assert.deepEqual(state, [0, null]);
  await assertDelivered(office, 20);
});

officeTest("a request that is never answered is given up and tried again", async (context) => {
  const { office, newTab, store } = context;
  const tab = await newTab();
  await holdRequestLimits(tab);
  await openTill(tab, store);
  const held = office.holdNext();
  await tab.run(() => sell());
  const release = await held;
  await tab.run(async () => {
    endLimits();
    await until(({ problem }) => problem === "offline");
    await sell().then(send);
  });
  await release();
  assert.deepEqual(await tab.run(() => send()), [0, null]);
  await assertDelivered(office, 2);
});

officeTest("sales wait through an expired sign-in and another account's", async ({ office, newPage }) => {
  const other = `other ${office.account}`;
  const accounts = { own: office.account, other };
  office.authorize = (request) => accounts[request.headers.get("Authorization")] ?? null;
  const tab = await newPage();
  await tab.run(async () => {
    globalThis.token = "own";
    await start({ headers: async () => ({ Authorization: token }) }).then(send);
  });
  const sellAs = (token) =>
    tab.run((token) => {
      globalThis.token = token;
      return sell().then(send);
    }, token);
  assert.deepEqual(await sellAs("expired"), [1, "signedOut"]);
  assert.deepEqual(await sellAs("other"), [2, "signedOut"]);
  assert.deepEqual([await office.devices(other), await office.documents({}, other)], [[], []]);
  assert.deepEqual(await sellAs("own"), [0, null]);
  await assertDelivered(office, 3);
});

officeTest("a headers that fails sends nothing, and is asked again", async ({ office, newPage }) => {
  const tab = await newPage();
  await holdRequestLimits(tab);
  await tab.run(async () => {
    globalThis.give = () => new Headers({ "Content-Type": "text/plain" });
    await start({ headers: () => give() }).then(send);
  });
  office.requests.length = 0;
  const states = await tab.run(async () => {
    const failures = [
      () => {
        throw new Error("No token");
      },
      () => Promise.reject(new Error("No token")),
      () => ({ "bad name": "x" }),
      () => new Promise(() => queueMicrotask(endLimits)),
    ];
    const states = [];
    for (globalThis.give of failures) states.push(await sell().then(send));
    return states;
  });
  assert.deepEqual(
    states,
    [1, 2, 3, 4].map((unsent) => [unsent, "signedOut"]),
  );
  assert.deepEqual(office.requests, []);
  const last = await tab.run(async () => {
    globalThis.give = () => undefined;
    endLimits();
    return [await send(), uncaught];
  });
  assert.deepEqual(last, [[0, null], []]);
  await assertDelivered(office, 4);
});

officeTest("a backlog gets past a network that drops large requests", async ({ office, newTill }) => {
  const tab = await newTill();
  office.network = (forward, { events }) => (events.length > 4 ? null : forward());
  await tab.run(async () => {
    await Promise.all(Array.from({ length: 20 }, () => sell()));
    for (let tries = 0; tries < 40 && (await send())[0] > 0; tries++);
  });
  assert.equal((await office.texts()).length, 20);
});
