// Runs the first release's own browser tests, with its harness, recipes and demos, on today's pkg/dist.

import { cpSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "node:test";
import { inspect } from "node:util";
import { ensureBrowsers } from "../tools/browsers.js";
import { ensurePackages } from "../tools/packages.js";
import { ensureRelease, firstRelease, lendPackages } from "../tools/release.js";
import { root, SetupError } from "../tools/system.js";

/**
 * The titles of the tests that assert a result since corrected, each with its reason. They must fail.
 * @type {Map<string, string>}
 */
const corrected = new Map([
  [
    "a store in a newer format gives NEWER_FORMAT and is left untouched",
    "Its newer format is 2, with nonsense for a header. Format 2 is now known, so that is CORRUPT.",
  ],
  [
    "bad options and arguments are refused by name",
    'A refusal of `import` names its parameter, which was "docs" and is now "rows".',
  ],
  [
    "whichever record is damaged, calls give CORRUPT or the right answer",
    "It puts older records back before each damage, which now halts the store.",
  ],
  [
    "a counter that was put back never overwrites a document, and its batch goes on",
    "A counter that was put back now halts the store, before it can meet a document.",
  ],
]);

export async function runReleasedTests() {
  await ensureBrowsers();
  const directory = mkdtempSync(join(tmpdir(), "counterfoil-released-"));
  try {
    cpSync(ensureRelease(firstRelease), directory, { recursive: true });
    rmSync(join(directory, "pkg/dist"), { recursive: true });
    cpSync(join(root, "pkg/dist"), join(directory, "pkg/dist"), { recursive: true });
    lendPackages(directory);
    ensurePackages(directory);
    await runTestsIn(join(directory, "tests/browser"));
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** @param {string} directory */
async function runTestsIn(directory) {
  const names = readdirSync(directory).filter((name) => name.endsWith(".test.js"));
  const failures = [];
  let testsPassed = 0;
  for await (const { type, data } of run({ files: names.map((name) => join(directory, name)) })) {
    if ((type !== "test:pass" && type !== "test:fail") || data.skip) continue;
    const title = data.name;
    const reason = corrected.get(title.replace(/ \[\w+\]$/, ""));
    if (type === "test:fail" && reason) {
      console.log(`– ${title}\n  ${reason}`);
    } else if (type === "test:pass" && !reason) {
      console.log(`✔ ${title}`);
      testsPassed++;
    } else {
      const error = data.details.error;
      const cause = reason
        ? "It passes, so take it off the list of corrected tests."
        : inspect(error?.cause ?? error);
      console.log(`✖ ${title}\n${cause}`);
      failures.push(`${title}\n${cause}`);
    }
  }
  if (failures.length > 0) throw new SetupError(failures.join("\n\n"));
  if (testsPassed === 0) throw new SetupError("None of the release's tests ran.");
}
