import assert from "node:assert/strict";
import { browserTest, codeBlocks } from "../../support/index.js";

const CLAIMED_RESULT = /^(.+); \/\/ (?:→ (.+)|rejects (\w+))$/gm;

browserTest(
  "the examples for people from SQL give the results in their comments",
  async ({ newTab, server }) => {
    const code = codeBlocks("docs/guides/from-sql.md")
      .filter(({ language }) => language === "js")
      .map((block) => block.code)
      .join("\n");
    const checked = code.replace(CLAIMED_RESULT, (_, expression, value, errorCode) =>
      errorCode
        ? `results.push([await (async () => ${expression})().catch(({ code }) => code), "${errorCode}"]);`
        : `results.push([${expression}, ${value}]);`,
    );
    server.route("/examples.js", `export const results = [];\n${checked}`);
    const results = await (await newTab()).run(async () => (await import("/examples.js")).results);
    assert.equal(results.length, code.match(/→|rejects/g).length);
    for (const [actual, expected] of results) assert.deepEqual(actual, expected);
  },
);
