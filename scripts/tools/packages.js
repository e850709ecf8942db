import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, progress, root, run, SetupError } from "./system.js";

/** @param {string} path */
const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** Installs the npm packages of `directory`, unless they already match its lock file. */
export function ensurePackages(directory = root) {
  const locked = readJson(join(directory, "package-lock.json")).packages;
  const upToDate = Object.keys(locked[""].devDependencies).every((name) => {
    const manifest = join(directory, "node_modules", name, "package.json");
    return existsSync(manifest) && readJson(manifest).version === locked[`node_modules/${name}`].version;
  });
  if (upToDate) return;

  progress(`Installing npm packages in ${directory}`);
  // Without --ignore-scripts, npm would run our own `prepare`, and so this script again.
  const args = ["ci", "--ignore-scripts", "--include=dev", "--no-dry-run", "--no-global"];
  if (!attempt("npm", args, { cwd: directory })) {
    throw new SetupError("The npm packages could not be installed. Check that npm can reach its registry.");
  }
}

/**
 * Runs a program that one of our npm packages provides.
 * @param {string} packageName @param {string} program @param {string[]} args
 */
export function runPackageProgram(packageName, program, args) {
  const directory = join(root, "node_modules", packageName);
  run(process.execPath, [join(directory, readJson(join(directory, "package.json")).bin[program]), ...args]);
}
