import { cpSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "../build/fingerprint.js";
import { ensurePackages } from "./packages.js";
import { cacheDirectory, root } from "./system.js";

const manifests = "tests/packaging/tools";

/** Installs the bundlers and package checkers once, and gives their directory. An app in there can import them. */
export function ensurePackagingTools() {
  const tools = join(cacheDirectory, `packaging-${fingerprint("", [manifests])}`);
  // The files are never overwritten, since another process may be reading them.
  cpSync(join(root, manifests), tools, { recursive: true, force: false });
  ensurePackages(tools);
  return tools;
}
