import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { execute, inChromium, scratchDirectory, tarball } from "../packaging/support.js";
import { browserTest, codeBlocks, root } from "../support/index.js";
import { freePort } from "../support/server.js";
import { assertShows, sell, startTill, tutorial, waitForOfflineCopy } from "./support.js";

const starter = join(root, "examples/till");
const inStarter = (file) => readFileSync(join(starter, file), "utf8");
const inTutorial = (file) =>
  codeBlocks(tutorial)
    .filter(({ name }) => name === file)
    .map(({ code }) => code)
    .join("");

test("the starter's code is the tutorial's, but for comments", () => {
  const bare = (code) => transformSync(code, { minifyWhitespace: true }).code;
  for (const file of ["till.js", "server.js", "sign-in.js"]) {
    assert.equal(bare(inStarter(file)), bare(inTutorial(file)), file);
  }
});

test("the starter's page and settings only add lines to the tutorial's", () => {
  for (const file of ["index.html", "vite.config.js"]) {
    const lacking = inTutorial(file).split("\n");
    assert.ok(lacking.length > 5);
    for (const line of inStarter(file).split("\n")) if (line === lacking[0]) lacking.shift();
    assert.deepEqual(lacking, [], file);
  }
});

test("the starter has the tutorial's command, and releases that the tutorial would install", () => {
  const { scripts, dependencies, devDependencies } = JSON.parse(inStarter("package.json"));
  const setUp = inTutorial("set-up");
  assert.ok(setUp.includes(`scripts.start="${scripts.start}"`));
  assert.ok(setUp.includes(dependencies.counterfoil.replace("file:", "path/to/")));
  const wanted = [...setUp.matchAll(/(\S+)@([\d.]+)/g)];
  assert.ok(wanted.length > 0);
  for (const [, name, release] of wanted) {
    assert.ok({ ...dependencies, ...devDependencies }[name].startsWith(`${release}.`), name);
  }
});

browserTest("a copy of the starter runs with one command, and sells offline", inChromium, async (context) => {
  const { newTab, t } = context;
  const directory = scratchDirectory();
  cpSync(starter, directory, { recursive: true });
  cpSync(await tarball(), join(directory, basename(await tarball())));
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const stop = await startTill(t, directory, port);
  // The types are checked here, where the starter's own packages are installed.
  await execute(directory, join(root, "node_modules/.bin/tsc"), "--project", "jsconfig.json");

  const tab = await newTab(origin);
  await sell(tab, "1", "<b>Coffee</b>", "3.50");
  await assertShows(tab, "#invoices", "INV-2027-1-00001 <b>Coffee</b> 3.50");
  await assertShows(tab, "#status", "Till 1: 0 unsent.");
  await waitForOfflineCopy(tab);
  const { installabilityErrors } = await (await tab.devtools()).send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors, []);

  // The tab's offline mode does not bind its service worker, so the server goes too.
  await stop();
  await tab.setOffline(true);
  await tab.reload();
  await sell(tab, "2", "Tea", "2.80");
  await assertShows(tab, "#status", "Till 1: 1 unsent. Offline. Sales are kept, and sent later.");

  await startTill(t, directory, port);
  await tab.setOffline(false);
  await assertShows(tab, "#status", "Till 1: 0 unsent.");
  const books = [
    "Till 1: 0 gaps, 0 doubles",
    'INV-2027-1-00002 {"item":"Tea","cents":280}',
    'INV-2027-1-00001 {"item":"<b>Coffee</b>","cents":350}',
  ];
  await assertShows(await newTab(`${origin}/office`), "body", books.join("\n"));
});
