// npm run format

import { ensurePackages, runPackageProgram } from "./tools/packages.js";
import { ensureRustLinters } from "./tools/rust.js";
import { main, run } from "./tools/system.js";

await main(() => {
  ensurePackages();
  ensureRustLinters();
  run("cargo", ["fmt"]);
  runPackageProgram("@biomejs/biome", "biome", ["check", "--write"]);
});
