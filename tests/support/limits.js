import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/tools/system.js";

/** The limits that a caller can meet, by name: those that limits.rs lists before the engine's own. */
export function readLimits() {
  const source = readFileSync(join(root, "src/engine/limits.rs"), "utf8");
  const section = source.slice(
    source.indexOf("pub const NAME_LENGTH"),
    source.indexOf("pub const COHORT_CALLS"),
  );
  const constants = [...section.matchAll(/pub const (\w+): \w+ = ([\d_]+);/g)];
  return Object.fromEntries(constants.map(([, name, value]) => [name, Number(value.replaceAll("_", ""))]));
}
