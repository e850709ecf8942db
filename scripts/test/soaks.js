// The long repetitions. `npm test` runs the same tests, with the same assertions, at a smaller size.

import { buildPackage } from "../build/index.js";
import { selectedBrowsers } from "../tools/browsers.js";
import { run, SetupError } from "../tools/system.js";
import { runTestFiles } from "./files.js";
import { fuzz, fuzzTargets } from "./fuzzing.js";

/** @typedef {import("./stages.js").Stage} Stage */

/**
 * Runs the tests of a file whose titles match, at their full size.
 * @param {string} file @param {string} titlePattern @param {Record<string, string>} [env]
 */
async function soak(file, titlePattern, env) {
  const results = await runTestFiles([file], { titlePattern, env: { SOAK: "1", ...env } });
  const { passed = 0, failed = 0 } = results[0].counts ?? {};
  const tally = `${file}: ${passed} passed, ${failed} failed`;
  if (results.some(({ outcome }) => outcome !== "passed")) throw new SetupError(tally);
  if (passed === 0) throw new SetupError(`No test of ${file} ran in the selected browsers.`);
  console.log(tally);
}

/** @param {string} browser @param {number} kills */
const soakKills = (browser, kills) =>
  soak("tests/browser/faults/kills.test.js", "kills under load", { BROWSERS: browser, KILLS: String(kills) });

/** The three browsers together reach 1,000 kills. */
const killsInEachBrowser = 334;

/** Lists every soak, with the build ahead of those that need it. @param {{ quick?: boolean }} options @returns {Stage[]} */
export function listSoaks({ quick }) {
  const inBrowsers = [
    { name: "bulk", run: () => soak("tests/browser/input/limits.test.js", "greatest size") },
    { name: "load", run: () => soak("tests/browser/faults/load.test.js", "documents") },
    { name: "chain", run: () => soak("tests/browser/chains/chain-verify.test.js", "long chain") },
    { name: "interleavings", run: () => soak("tests/postgres/differential.test.js", "interleavings") },
    { name: "ranges", run: () => soak("tests/postgres/soak.test.js", "ten stores") },
    { name: "head-office", run: () => soak("tests/browser/sync/soak.test.js", "ten devices") },
    { name: "families", run: () => soak("tests/browser/workflows/after.test.js", "in proportion") },
    { name: "upload", run: () => soak("tests/tus/resumable.test.js", "killed three times") },
    ...selectedBrowsers().map((browser) => ({
      name: `kills/${browser}`,
      group: "kills",
      run: () => soakKills(browser, killsInEachBrowser),
    })),
    { name: "webkit-signals", run: () => soak("tests/browser/faults/webkit-signals.test.js", "storm") },
    { name: "backup-files", run: () => soak("tests/browser/backup/file.test.js", "fuzzed|cut anywhere") },
    ...Array.from({ length: 10 }, (_, index) => ({
      name: `firefox-crashes/${index + 1}`,
      group: "firefox-crashes",
      run: () => soakKills("firefox", 50),
    })),
  ];
  return [
    { name: "simulation", run: () => run(process.execPath, ["scripts/simulate.js", "--minutes", "30"]) },
    ...fuzzTargets.map((target) => ({
      name: `fuzz/${target}`,
      group: "fuzz",
      run: () => fuzz(target, { seconds: 600 }),
    })),
    {
      name: "summary",
      run: () =>
        run("cargo", ["test", "--test", "native", "summary::one_day", "--", "--nocapture"], {
          env: { SOAK: "1" },
        }),
    },
    { name: "build", run: () => buildPackage({ quick }) },
    ...inBrowsers.map((stage) => ({ ...stage, needsBuild: true })),
  ];
}
