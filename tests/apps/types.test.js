import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { root } from "../../scripts/tools/system.js";
import { slow } from "../packaging/support.js";
import { codeBlocks, manualPages } from "../support/markdown.js";
import { pages, sharedDeclarations } from "./example-types.js";
import { requireTool, typeErrors } from "./support.js";

const ts = requireTool("oldest-typescript");

for (const compiler of ["newest", "oldest"]) {
  for (const exactOptionalPropertyTypes of [false, true]) {
    const title = `what works at run time compiles in the ${compiler} TypeScript`;
    test(title + (exactOptionalPropertyTypes ? ", with exact optional properties" : ""), slow, async () => {
      const files = { "uses.ts": readFileSync(join(root, "tests/apps/uses.ts")) };
      assert.equal(await typeErrors(files, compiler, { exactOptionalPropertyTypes }), "");
    });
  }
}

const isNamed = (owner) =>
  ts.isFunctionDeclaration(owner) || ts.isFunctionExpression(owner) || ts.isVariableDeclaration(owner.parent);

/** Gives each parameter of a named function the type that `types` has for its text. */
function withParameterTypes(code, types) {
  const ends = [];
  const visit = (node) => {
    if (ts.isParameter(node) && isNamed(node.parent)) ends.push([node.name.end, types[node.name.getText()]]);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile("example.tsx", code, ts.ScriptTarget.Latest, true));
  const insert = (text, [end, type]) => (type ? `${text.slice(0, end)}: ${type}${text.slice(end)}` : text);
  return ends.sort(([one], [other]) => other - one).reduce(insert, code);
}

const withoutTypes = (code) => transformSync(code, { loader: "tsx", minifyWhitespace: true }).code;

/** A page's examples as TypeScript files. They may gain types, and nothing else. */
function examplesOf(page) {
  const { parameters = {}, typed = [], given = "", names = {}, skipped = [] } = pages[page] ?? {};
  const unused = new Set(typed);
  const blocks = codeBlocks(page).filter(
    ({ language, name }) => /^jsx?$/.test(language) && !skipped.includes(name),
  );
  const files = blocks.map(({ code, name, heading }, index) => {
    let source = withParameterTypes(code, parameters);
    for (const change of typed.filter(([plain]) => source.includes(plain))) {
      source = source.replaceAll(change[0], () => change[1]);
      unused.delete(change);
    }
    assert.equal(withoutTypes(source), withoutTypes(code), `${page}: ${heading}`);
    const file = (names[heading] ?? (name.includes(".js") ? name : `${index}.js`)).replace(
      /\.js(x?)$/,
      ".ts$1",
    );
    // An example with no import or export goes on from earlier ones, and may define their names anew.
    const isFragment = !/^(export|import) /m.test(source);
    return [`${page}/${file}`, isFragment ? `${given}\n{${source}}\nexport {};` : `${source}\nexport {};`];
  });
  assert.deepEqual([...unused], [], `${page} no longer has these`);
  return files;
}

test("every example of the README and the manual compiles under --strict", slow, async () => {
  const files = Object.fromEntries(manualPages().flatMap(examplesOf));
  assert.ok(Object.keys(files).length > 40);
  const inCheckout = (path) => [join(root, "node_modules", path)];
  const settings = {
    ...{ module: "esnext", moduleResolution: "bundler", jsx: "react-jsx" },
    ...{ skipLibCheck: true, types: ["node"], typeRoots: inCheckout("@types") },
    paths: {
      dexie: inCheckout("dexie"),
      idb: inCheckout("idb"),
      pg: inCheckout("@types/pg"),
      "@electric-sql/pglite": inCheckout("@electric-sql/pglite/dist/index.d.ts"),
    },
  };
  assert.equal(await typeErrors({ ...files, ...sharedDeclarations }, "newest", settings), "");
});
