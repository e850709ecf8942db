import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const directories = [];
process.on("exit", () => {
  for (const directory of directories) rmSync(directory, { recursive: true, force: true });
});

/** A directory that goes when this process does. */
export function scratchDirectory(parent = tmpdir()) {
  const directory = mkdtempSync(join(parent, "counterfoil-scratch-"));
  directories.push(directory);
  return directory;
}
