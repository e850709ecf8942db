import assert from "node:assert/strict";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { PGlite } from "@electric-sql/pglite";
import { browserTest } from "../support/index.js";
import { runJoined } from "../support/sessions.js";
import { eventually } from "../support/site.js";
import { bundle, createProject, filesOf, inChromium, servePage } from "./support.js";

const files = filesOf("second-version");
const CHANGE = / *changes: .*\n/;
// The guide's day will pass, so the tests use one that is always ahead.
const CHANGE_DAY = `${new Date().getFullYear() + 2}-07-01`;
files["till.js"] = files["till.js"].replace(/from: ".+?"/, `from: "${CHANGE_DAY}"`);
/** The versions of the app. The first is the guide's, as it was before the release. */
const tills = {
  old: files["till.js"].replace("version: 2", "version: 1").replace(CHANGE, ""),
  new: files["till.js"],
  edited: files["till.js"].replace(CHANGE, "").replace("A{device}", "B{device}"),
};
const { startOffice } = await import(pathToFileURL(join(createProject(files), "office.js")));
const database = await PGlite.create();
after(() => database.close());

/** A head office with no sales yet, and the means to redeploy it and to open each version of the till. */
async function startShop({ server, newTab, store }) {
  await database.exec("DROP TABLE IF EXISTS sales; CREATE TABLE sales (id serial, text text, cents integer)");
  async function deploy(options) {
    const office = await startOffice(database, { authorize: () => store, ...options });
    server.route("/counterfoil", office.listener);
    return office;
  }
  async function openTill(version) {
    servePage(server, `/${version}`, await bundle({ "till.js": tills[version] }, "till.js"));
    const tab = await newTab(`/${version}`);
    await tab.run(async () => {
      const onOutdated = () => Object.assign(globalThis, { isOutdated: true });
      Object.assign(globalThis, await app.openTill({ onOutdated }));
    });
    return tab;
  }
  await deploy();
  const sales = async () =>
    (await database.query("SELECT text, cents FROM sales ORDER BY id", [], { rowMode: "array" })).rows;
  return { deploy, openTill, sales };
}

const sell = (tab, data, options) =>
  tab.run(async (data, options) => (await receipts.issue({}, { data, ...options })).text, data, options);

browserTest(
  "an old and a new tab share a counter, and the server reads the data of both",
  inChromium,
  async (context) => {
    const { openTill, sales } = await startShop(context);
    const oldTab = await openTill("old");
    await sell(oldTab, { total: 4.5 });
    const newTab = await openTill("new");
    await sell(newTab, { totalCents: 300 });
    await sell(oldTab, { total: 1.15 });
    await sell(oldTab, { total: 2 }, { date: CHANGE_DAY, confirmDate: true });
    await eventually(sales, [
      ["A1-1", 450],
      ["A1-2", 300],
      ["A1-3", 115],
      ["B1-4", 200],
    ]);
  },
);

browserTest(
  "sales that the old version left unsent arrive as its own, through the new one",
  inChromium,
  async (context) => {
    const { deploy, openTill, sales } = await startShop(context);
    const oldTab = await openTill("old");
    context.server.route("/counterfoil", (_, response) => response.writeHead(503).end());
    await sell(oldTab, { total: 4.5 });
    await oldTab.close();

    const office = await deploy({ minVersion: 2 });
    const newTab = await openTill("new");
    await sell(newTab, { totalCents: 300 });
    assert.equal((await newTab.run(() => db.sync.now())).problem, null);
    assert.deepEqual(await sales(), [
      ["A1-1", 450],
      ["A1-2", 300],
    ]);
    assert.deepEqual(
      (await office.devices(context.store)).map(({ version }) => version),
      [2],
    );
  },
);

browserTest(
  "a version below minVersion is told so, and its sales are still stored",
  inChromium,
  async (context) => {
    const { deploy, openTill, sales } = await startShop(context);
    const oldTab = await openTill("old");
    await deploy({ minVersion: 2 });
    await sell(oldTab, { total: 4.5 });
    await oldTab.waitFor(() => globalThis.isOutdated);
    await sell(oldTab, { total: 1 });
    await eventually(sales, [
      ["A1-1", 450],
      ["A1-2", 100],
    ]);
  },
);

browserTest("beside a new tab, only the old one is told that it is outdated", inChromium, async (context) => {
  const { deploy, openTill } = await startShop(context);
  const [oldTab, newTab] = [await openTill("old"), await openTill("new")];
  await deploy({ minVersion: 2 });
  const problemIn = async (tab) => (await tab.run(() => db.sync.now())).problem;
  assert.deepEqual([await problemIn(oldTab), await problemIn(newTab)], ["outdated", null]);
  assert.deepEqual(
    [await oldTab.run(() => globalThis.isOutdated), await newTab.run(() => globalThis.isOutdated)],
    [true, undefined],
  );
});

browserTest("editing the format in place is a CONFLICT", inChromium, async (context) => {
  const { openTill } = await startShop(context);
  await sell(await openTill("old"), { total: 4.5 });
  await assert.rejects(sell(await openTill("edited"), { totalCents: 300 }), { code: "CONFLICT" });
});

browserTest(
  "a handler upgrades older payloads, and leaves newer ones unharmed",
  inChromium,
  async (context) => {
    context.server.route("/mail.js", files["mail.js"]);
    const outcome = await runJoined(context, {}, async () => {
      await fill({ version: 3, to: { list: 7 } }, { to: "a" }, { version: 2, to: ["b", "c"] });
      const sent = [];
      await jobs.drain((await import("/mail.js")).mailer((to) => sent.push(to)));
      const { state, failures } = await jobs.get(1);
      return { sent, newer: [state, failures] };
    });
    assert.deepEqual(outcome, { sent: [["a"], ["b", "c"]], newer: ["ready", 0] });
  },
);
