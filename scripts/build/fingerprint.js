import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../tools/system.js";

/**
 * Gives a hash of `label` and of the names and contents of these files and directories of the checkout.
 * @param {string} label @param {string[]} paths
 */
export function fingerprint(label, paths) {
  const hash = createHash("sha256").update(label);
  for (const file of paths.flatMap(filesUnder)) {
    hash.update(`\0${file}\0`).update(readFileSync(join(root, file)));
  }
  return hash.digest("hex").slice(0, 24);
}

/** @param {string} path @returns {string[]} */
function filesUnder(path) {
  if (!statSync(join(root, path)).isDirectory()) return [path];
  return readdirSync(join(root, path))
    .sort()
    .flatMap((name) => filesUnder(`${path}/${name}`));
}

/**
 * Runs `step` unless `stampFile` says that it last succeeded with these same inputs.
 * @param {string} stampFile @param {string} inputs @param {() => unknown} step
 */
export async function unlessCurrent(stampFile, inputs, step) {
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === inputs) return;
  await step();
  writeFileSync(stampFile, inputs);
}
