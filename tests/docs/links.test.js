import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/tools/system.js";
import { manualPages } from "../support/markdown.js";

test("the architecture names files that exist, and functions that are in them", () => {
  const page = readFileSync(join(root, "docs/internals/architecture.md"), "utf8");
  const named = [
    ...page.matchAll(/(?:`(?:\w+(?:::|\.))?(\w+)` in )?`((?:src|pkg|scripts|tests)\/[\w/.-]+)`/g),
  ];
  assert.ok(named.length > 30);
  const defines = (path, name) =>
    new RegExp(`(fn |enum |function |FUNCTION counterfoil.|async |^ +)${name}[ (<]`, "m").test(
      readFileSync(join(root, path), "utf8"),
    );
  const wrong = named.filter(
    ([, name, path]) => !existsSync(join(root, path)) || (name && path.includes(".") && !defines(path, name)),
  );
  assert.deepEqual(
    wrong.map(([text]) => text),
    [],
  );
});

test("every link between the docs leads to a file and a heading", () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [];
  for (const page of manualPages()) {
    const prose = readFileSync(join(root, page), "utf8").replace(/^```[\s\S]*?^```$/gm, "");
    for (const [link, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const path = file ? join(root, dirname(page), file) : join(root, page);
      if (!existsSync(path) || (anchor && !anchorsOf(path).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});
