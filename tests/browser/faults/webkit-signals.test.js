// The kill load in WebKit, under a storm of signals. docs/internals/browsers.md describes the fault that it brings out.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Browser, selectedBrowsers } from "../../support/index.js";
import { scaled } from "../../support/scale.js";
import { buildSignalStorm } from "../../support/signal-storm.js";
import { proveStore } from "./kills-proof.js";

const runs = scaled({ short: 1, full: Number(process.env.RUNS ?? 100) });

if (selectedBrowsers().includes("webkit") && process.arch === "x64") {
  const storm = buildSignalStorm();
  const browser = new Browser("webkit", { env: storm.env });
  after(() => browser.close());

  for (let run = 1; run <= runs; run++) {
    test(`a storm of signals corrupts nothing, run ${run} of ${runs}`, { timeout: 300_000 }, async (t) => {
      t.after(() => browser.closeTabs());
      const hitsBefore = storm.countHits();
      await proveStore({ browser, store: `till-${run}`, t }, { kills: 1, isLarge: false });
      const hits = storm.countHits() - hitsBefore;
      assert.ok(hits > 0, "No signal found the stack pointer half restored. Has WebKit been mended?");
      t.diagnostic(`${hits} signals found the stack pointer half restored`);
    });
  }
}
