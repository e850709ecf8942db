import { cpSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "../build/fingerprint.js";
import { ensurePackages } from "./packages.js";
import { cacheDirectory, root } from "./system.js";

/** Installs the frameworks of the manual's examples once, and gives their directory. An app in there can import them. */
export function ensureAppTools() {
  const tools = join(cacheDirectory, `apps-${fingerprint("", ["tests/apps/package-lock.json"])}`);
  for (const file of ["package.json", "package-lock.json", ".npmrc"]) {
    // The files are never overwritten, since another process may be reading them.
    cpSync(join(root, "tests/apps", file), join(tools, file), { force: false });
  }
  ensurePackages(tools);
  return tools;
}
