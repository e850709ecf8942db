import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { browserTest, root } from "../support/index.js";
import { officeFiles, saleModule, serveOffice } from "./head-office.js";
import {
  assertMainJob,
  createApp,
  execute,
  inChromium,
  mainJobModule,
  pack,
  pageWith,
  scratchDirectory,
} from "./support.js";

/** A repository that holds the working tree, with nothing built or installed. */
async function freshRepository() {
  const repository = scratchDirectory();
  const listing = await execute(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  for (const file of listing.split("\0").filter((file) => file && existsSync(join(root, file)))) {
    cpSync(join(root, file), join(repository, file));
  }
  const git = (...args) => execute(repository, "git", ...args);
  await git("init");
  await git("add", "--all");
  await git(
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "--no-gpg-sign",
    "-m",
    "Snapshot",
  );
  return repository;
}

const dist = "/node_modules/counterfoil/pkg/dist";
const sources = {
  "the tarball of a fresh clone": pack,
  "a git URL": (repository) => `git+${pathToFileURL(repository)}`,
};

for (const [title, sourceOf] of Object.entries(sources)) {
  browserTest(`${title} installs and runs the main job`, inChromium, async ({ newTab, server }) => {
    const files = {
      ...officeFiles,
      "main.js": mainJobModule(`${dist}/index.js`) + saleModule(`${dist}/sync.js`),
      "index.html": pageWith('<script type="module" src="main.js"></script>'),
    };
    const app = await createApp(files, await sourceOf(await freshRepository()));
    server.mount("/", app.directory);
    const { assertSale } = await serveOffice(app, server);
    const tab = await newTab();
    await assertMainJob(tab);
    await assertSale(tab);
    for (const file of ["llms.txt", "CHANGELOG.md", "docs/reference/api.md"]) {
      assert.ok(existsSync(join(app.installed, file)), file);
    }

    const wasm = readFileSync(join(app.installed, "pkg/dist/counterfoil.wasm"), "latin1");
    assert.equal(
      /\/(home|root|Users|tmp|work)\/[ -~]*/.exec(wasm)?.[0],
      undefined,
      "a path of the build machine",
    );
  });
}

test("the lock files work with any registry", async () => {
  const files = (await execute(root, "git", "ls-files", "*package-lock.json")).trim().split("\n");
  assert.ok(files.length > 5);
  for (const file of files)
    assert.doesNotMatch(readFileSync(join(root, file), "utf8"), /"resolved": "http/, file);
});
