// npm run format

import { fuzzManifest } from "./tools/fuzzers.js";
import { ensurePackages, runPackageProgram } from "./tools/packages.js";
import { ensureRustLinters } from "./tools/rust.js";
import { main, run } from "./tools/system.js";
import { wasmToolManifest } from "./tools/wasm-tool.js";

await main(() => {
  ensurePackages();
  ensureRustLinters();
  run("cargo", ["fmt"]);
  run("cargo", ["fmt", ...fuzzManifest]);
  run("cargo", ["fmt", ...wasmToolManifest]);
  runPackageProgram("@biomejs/biome", "biome", ["check", "--write"]);
});
