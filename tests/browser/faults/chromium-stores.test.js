// Chromium ignores a feature flag that it does not know, so the runs on SQLite could stop being that.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";

browserTest(
  "Chromium keeps IndexedDB in the store that the test asked for",
  { browsers: ["chromium"], alsoOnSqlite: true },
  async ({ newTab, store, server, browser }) => {
    await (await openIn(await newTab(), store)).run(() => db.sequence("ids").next());
    const directory = join(browser.profile, "data/Default/IndexedDB");
    const files = readdirSync(directory, { recursive: true, withFileTypes: true }).filter(
      (entry) => entry.isFile() && entry.parentPath.includes(`127.0.0.1_${server.port}`),
    );
    const isSqlite = ({ parentPath, name }) =>
      readFileSync(join(parentPath, name), "latin1").startsWith("SQLite format 3");
    const found = {
      sqlite: files.some(isSqlite),
      levelDb: files.some(({ name }) => name.startsWith("MANIFEST")),
    };
    assert.deepEqual(found, { sqlite: browser.usesSqlite, levelDb: !browser.usesSqlite });
  },
);
