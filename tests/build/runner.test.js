// However a test file goes wrong, the run must fail, and the files after it must still run.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/tools/system.js";
import { scratchDirectory } from "../support/scratch.js";

/** Runs a file with this body and then one that passes. Gives the exit code and the last line printed. */
function runBeforeGoodFile(body) {
  const directory = scratchDirectory();
  const files = [body, 'test("good", () => {});'].map((text, index) => {
    const file = join(directory, `${index}.test.mjs`);
    writeFileSync(file, `import { test } from "node:test"; ${text}`);
    return file;
  });
  const script = join(directory, "run.mjs");
  writeFileSync(
    script,
    `import { runTestFiles } from "${new URL("../../scripts/test/files.js", import.meta.url)}";
    import { summarise } from "${new URL("../../scripts/test/results.js", import.meta.url)}";
    summarise(await runTestFiles(${JSON.stringify(files)}, { jobs: 1 }));`,
  );
  const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
  const { status, stdout } = spawnSync(process.execPath, [script], { cwd: root, env, encoding: "utf8" });
  return [status, stdout.trim().split("\n").at(-1)];
}

for (const [what, body, expected] of [
  ["passes", 'test("a", () => {}); test.skip("b");', [0, "2 passed, 0 failed, 1 skipped"]],
  ["fails two tests", 'for (const n of "ab") test(n, () => Promise.reject(1));', [1, "1 passed, 2 failed"]],
  ["throws as it loads", "throw new Error();", [1, "1 passed, 1 failed"]],
  ["exits with success", 'test("a", () => process.exit(0));', [1, "1 passed, 1 failed"]],
  ["is killed", 'test("a", () => process.kill(process.pid, "SIGKILL"));', [1, "1 passed, 2 failed"]],
  [
    "throws after its test",
    'test("a", () => void setTimeout(() => { throw new Error(); }));',
    [1, "2 passed, 1 failed"],
  ],
]) {
  test(`a file that ${what} gives ${expected[1]}`, () => assert.deepEqual(runBeforeGoodFile(body), expected));
}
