// The manual as it lies in an installed package.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { linkedFiles } from "../../scripts/manual/pages.js";
import { root } from "../../scripts/tools/system.js";
import { manualPages } from "../support/markdown.js";
import { createApp, execute, slow } from "./support.js";

const { installed } = await createApp();
const linksOf = (path) => linkedFiles({ path, text: readFileSync(join(installed, path), "utf8") });
const pages = [...manualPages(), "CHANGELOG.md"];

test("llms.txt lists every page, and says what each is about", () => {
  assert.deepEqual(linksOf("llms.txt").sort(), pages.sort());
  assert.doesNotMatch(readFileSync(join(installed, "llms.txt"), "utf8"), /\): *$/m);
});

test("every link of the manual leads to a file in the package", () => {
  const shipped = readdirSync(installed, { recursive: true }).filter((path) => path.endsWith(".md"));
  const broken = shipped.flatMap((page) =>
    linksOf(page).flatMap((path) => (existsSync(join(installed, path)) ? [] : `${page} → ${path}`)),
  );
  assert.deepEqual(broken, []);
});

test("the manifests, the changelog and the manual agree on the version", () => {
  const read = (path) => readFileSync(join(root, path), "utf8");
  const { version } = JSON.parse(read("package.json"));
  const tarballs = manualPages().flatMap((page) => [...read(page).matchAll(/counterfoil-([\d.]+)\.tgz/g)]);
  const named = [
    JSON.parse(read("package-lock.json")).version,
    /^version = "(.+)"/m.exec(read("Cargo.toml"))[1],
    /^## (.+)/m.exec(read("CHANGELOG.md"))[1],
    ...tarballs.map(([, version]) => version),
  ];
  assert.deepEqual([...new Set(named)], [version]);
});

test("a dry run of npm publish passes, and takes only what an app needs", slow, async () => {
  const output = await execute(root, "npm", "publish", "--dry-run", "--ignore-scripts", "--json");
  const report = JSON.parse(output.slice(output.indexOf("{")));
  const paths = (report.counterfoil ?? report).files.map(({ path }) => path);
  assert.ok(paths.includes("llms.txt"));
  const expected = /^(pkg\/dist\/|docs\/|pkg\/ranges\.sql$|[\w.-]+$)/;
  assert.deepEqual(
    paths.filter((path) => !expected.test(path) || path.includes("node_modules")),
    [],
  );
});
