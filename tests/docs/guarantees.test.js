import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/tools/system.js";
import { readLimits } from "../support/limits.js";

const read = (path) => readFileSync(join(root, path), "utf8");
const page = read("docs/reference/guarantees.md");

/** The first two cells of each row under a heading whose first cell is code. */
function rowsUnder(file, heading) {
  const section = read(`docs/reference/${file}`)
    .split(/^## /m)
    .find((section) => section.startsWith(heading));
  return [...section.matchAll(/^\| `(\w+)` \| (.*?) \|/gm)].map(([, name, value]) => [name, value]);
}

/** A pattern for each test of a file. A placeholder in a title stands for any text. */
function titlesIn(file) {
  const declaration = file.endsWith(".rs") ? /fn ()(\w+)\(/g : /[tT]est\(\s*(["`])(.*?)\1,/g;
  return [...read(`tests/${file}`).matchAll(declaration)].map(([, , title]) => {
    const literals = title.split(/\$\{.*?\}/).map((literal) => literal.replace(/\W/g, "\\$&"));
    return new RegExp(`^${literals.join(".+")}$`);
  });
}

test("every test that the guarantees name exists", () => {
  const citations = [...page.matchAll(/`([\w/-]+\.(?:test\.js|rs))`: ((?:"[^"]+"(?:, )?)+)/g)];
  assert.ok(citations.length > 20);
  const missing = citations.flatMap(([, file, titles]) =>
    JSON.parse(`[${titles}]`).filter((title) => !titlesIn(file).some((pattern) => pattern.test(title))),
  );
  assert.deepEqual(missing, []);
});

test("the table of limits equals limits.rs", () => {
  const listed = rowsUnder("limits.md", "Calls").map(([name, value]) => [
    name,
    Number(value.replaceAll(",", "")),
  ]);
  assert.deepEqual(Object.fromEntries(listed), readLimits());
});

test("the limits of workflows are those of the engine", () => {
  const rows = rowsUnder("limits.md", "Workflows");
  assert.equal(rows.length, 4);
  for (const [name, limit] of rows) {
    assert.ok(read("src/engine/queue/limits.rs").includes(`${name}: usize = ${limit};`), name);
  }
});

test("the table of error codes lists every code", () => {
  const codes = [...read("src/engine/error.rs").matchAll(/"([A-Z_]+)"/g)].map(([, code]) => code);
  assert.deepEqual(
    rowsUnder("errors.md", "Error codes").map(([code]) => code),
    codes,
  );
});
