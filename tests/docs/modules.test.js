import assert from "node:assert/strict";
import { test } from "node:test";
import { transformSync } from "esbuild";
import { codeBlocks, manualPages } from "../support/markdown.js";

const blocks = manualPages().flatMap((page) =>
  codeBlocks(page).map((block) => ({ ...block, place: `${page}: ${block.heading}` })),
);

function awaitsAtTopLevel(code) {
  const options = { loader: "tsx", logLevel: "silent", supported: { "top-level-await": false } };
  try {
    transformSync(code, options);
    return false;
  } catch (error) {
    if (!error.message.includes("Top-level await")) throw error;
    return true;
  }
}

test("no recipe that others import awaits at its top level, which WebKit gets wrong", () => {
  const modules = blocks.filter(({ code }) => /^export /m.test(code));
  assert.ok(modules.length > 10);
  assert.deepEqual(
    modules.filter(({ code }) => awaitsAtTopLevel(code)).map(({ place }) => place),
    [],
  );
});

test("every recipe quotes its Idempotency-Key", () => {
  const senders = blocks.filter(({ code }) => /(?<!has\()"Idempotency-Key/.test(code));
  assert.ok(senders.length > 0);
  assert.deepEqual(
    senders.filter(({ code }) => !/"Idempotency-Key": `"[^"`]+"`/.test(code)).map(({ place }) => place),
    [],
  );
});
