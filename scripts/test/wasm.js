import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromiumArguments, ensureBrowserTool } from "../tools/browsers.js";
import { ensureWasmBindgen, wasmTarget } from "../tools/rust.js";
import { run } from "../tools/system.js";

/** Runs the wasm-bindgen tests of tests/wasm in Chromium. */
export async function runWasmTests() {
  ensureWasmBindgen();
  const binary = await ensureBrowserTool("chromium");
  const driver = await ensureBrowserTool("chromedriver");
  const scratch = mkdtempSync(join(tmpdir(), "counterfoil-wasm-"));
  try {
    const capabilities = join(scratch, "webdriver.json");
    const args = [...chromiumArguments(), `--user-data-dir=${join(scratch, "profile")}`];
    writeFileSync(capabilities, JSON.stringify({ "goog:chromeOptions": { binary, args } }));
    run("cargo", ["test", "--target", wasmTarget, "--test", "wasm"], {
      env: {
        CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER: "wasm-bindgen-test-runner",
        CHROMEDRIVER: driver,
        WASM_BINDGEN_TEST_WEBDRIVER_JSON: capabilities,
        WASM_BINDGEN_TEST_DRIVER_TIMEOUT: "120",
        WASM_BINDGEN_TEST_TIMEOUT: "600",
      },
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
