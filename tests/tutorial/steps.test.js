// Follows the tutorial from an empty folder. The commands, the code and the expected texts come from the page.

import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execute, inChromium, scratchDirectory, tarball } from "../packaging/support.js";
import { browserTest, codeBlock, codeBlocks } from "../support/index.js";
import { freePort } from "../support/server.js";
import { assertShows, sell, startTill, tutorial, waitForOfflineCopy } from "./support.js";

const block = (name) => codeBlock(tutorial, name);

browserTest("each step of the tutorial shows what the page says", inChromium, async ({ newTab, t }) => {
  const directory = join(scratchDirectory(), "till");
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const start = () => startTill(t, directory, port);
  /** Adds the code under a heading to the files that its blocks name. */
  const typeIn = (step) => {
    for (const { heading, name, code } of codeBlocks(tutorial)) {
      if (heading === step && name.includes(".")) appendFileSync(join(directory, name), code);
    }
  };

  mkdirSync(directory);
  writeFileSync(join(directory, ".npmrc"), "prefer-offline=true\naudit=false\n");
  await execute(directory, "sh", "-ec", block("set-up").replace(/path\/to\/\S+/, await tarball()));
  assert.equal(block("start"), "npm start\n");

  typeIn("Head office");
  typeIn("A first invoice");
  let stop = await start();
  const tab = await newTab(origin);
  await sell(tab, "1001", "Coffee", "3.50");
  await assertShows(tab, "#message", block("first"));

  await tab.page.click("#sell");
  await assertShows(tab, "#message", block("retry"));
  await tab.reload();
  await sell(tab, "1001", "Coffee", "3.50");
  await assertShows(tab, "#message", block("retry"));
  await sell(tab, "1001", "Coffee", "4.00");
  await assertShows(tab, "#message", block("conflict"));

  typeIn("Two tabs");
  await stop();
  stop = await start();
  await tab.reload();
  const other = await newTab(origin);
  await sell(tab, "1002", "Tea", "2.80");
  await assertShows(tab, "#message", "Sold as INV-2027-1-00002");
  await sell(other, "1003", "Cake", "4.20");
  for (const each of [tab, other]) await assertShows(each, "#invoices", block("tabs"));

  typeIn("Going offline");
  await stop();
  stop = await start();
  await other.close();
  await tab.reload();
  await assertShows(tab, "#status", block("online"));
  await waitForOfflineCopy(tab);
  await stop();
  await tab.reload();
  await sell(tab, "1004", "Soup", "5.00");
  await assertShows(tab, "#status", block("offline"));

  typeIn("The sale arrives");
  stop = await start();
  // The button is hidden if the till has already got through by itself.
  await tab.run(() => document.querySelector("#send").click());
  await assertShows(tab, "#status", block("online"));
  await assertShows(await newTab(`${origin}/office`), "body", block("office"));
  const secondTill = await newTab(`http://localhost:${port}`);
  await sell(secondTill, "2001", "Juice", "3.00");
  await assertShows(secondTill, "#message", block("second-till"));

  // Before you go live: the real sign-in shuts out strangers, and another shop id sends nothing.
  await stop();
  writeFileSync(join(directory, "sign-in.js"), block("live-sign-in.js"));
  writeFileSync(
    join(directory, "sessions.js"),
    "export const findSession = (cookies) => ({ shopId: /till-shop=([\\w-]+)/.exec(cookies)?.[1] });",
  );
  await start();
  assert.equal((await fetch(`${origin}/office`)).status, 401);
  const signIn = async (shop) => {
    await tab.page.setCookie({ name: "till-shop", value: shop });
    await tab.reload();
  };
  const signedOut = "Till 1: 1 unsent. Sign in to send your sales.";
  await sell(tab, "1005", "Bread", "2.00");
  await tab.run(() => document.querySelector("#send").click());
  await assertShows(tab, "#status", signedOut);
  await signIn("another-shop");
  await assertShows(tab, "#status", signedOut);
  await signIn("demo-shop");
  await assertShows(tab, "#status", block("online"));
  await tab.page.deleteCookie({ name: "till-shop" });
});

browserTest("a series changes after its first sale as the tutorial says", async ({ newTab, store }) => {
  const options = new Function(
    `return ${/db\.series\("invoices", (\{[\s\S]*?\n\})\)/.exec(block("till.js"))[1]}`,
  )();
  const tab = await newTab();
  const issue = (name, changed, key) =>
    tab.run(
      async (store, name, options, key) => {
        const db = await counterfoil.open(store);
        const outcome = await db
          .series(name, options)
          .issue(key, { ref: crypto.randomUUID() })
          .catch((error) => error);
        await db.close();
        return outcome.code ?? outcome.number;
      },
      store,
      name,
      { ...options, ...changed },
      key ?? { device: 1 },
    );
  assert.equal(await issue("invoices"), 1);
  const byDesk = { by: ["device", "desk"], format: `${options.format}-{desk}` };
  assert.equal(await issue("invoices", byDesk, { device: 1, desk: 1 }), "CONFLICT");
  for (const changed of [
    { ranges: true },
    { format: `X${options.format}` },
    { period: null },
    { timeZone: "Asia/Tokyo" },
  ]) {
    assert.equal(await issue("invoices", changed), "CONFLICT", JSON.stringify(changed));
  }
  assert.equal(
    await issue("invoices", { changes: [{ from: "2999-01-01", format: `X${options.format}` }] }),
    2,
  );
  assert.equal(await issue("bills"), 1);
});
