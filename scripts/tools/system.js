// What every script needs: where things live, running programs, and failing with a plain message.

import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(new URL("../..", import.meta.url)));

/** Tools live outside the checkout, so that clones and git installs share them. */
export const cacheDirectory = resolve(
  process.env.COUNTERFOIL_CACHE ||
    join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "counterfoil"),
);

export const isRoot = process.getuid?.() === 0;
const isWindows = process.platform === "win32";

/** A failure that the user can act on: shown as its message alone, with no stack. */
export class SetupError extends Error {}

/** Prints to stderr, since `npm pack --json` shares our stdout. @param {string} message */
export function progress(message) {
  console.error(`» ${message}`);
}

/** @typedef {{ cwd?: string, env?: Record<string, string | undefined> }} RunOptions `env` adds to our own variables. */

/**
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} options
 * @param {import("node:child_process").StdioOptions} stdio
 */
function spawn(program, args, { cwd = root, env }, stdio) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = isWindows && program === "npm";
  return spawnSync(program, args, { cwd, env: { ...process.env, ...env }, stdio, shell, encoding: "utf8" });
}

/**
 * Runs a program with its output on our stderr, and says whether it succeeded.
 * @param {string} program @param {string[]} args @param {RunOptions} [options]
 */
export function attempt(program, args, options = {}) {
  return spawn(program, args, options, ["inherit", 2, 2]).status === 0;
}

/**
 * Like `attempt`, but a failure throws.
 * @param {string} program @param {string[]} args @param {RunOptions} [options]
 */
export function run(program, args, options = {}) {
  if (!attempt(program, args, options)) throw new SetupError(`Failed: ${program} ${args.join(" ")}`);
}

/**
 * What a program prints, or null if it is missing or fails.
 * @param {string} program @param {string[]} args @param {RunOptions} [options]
 */
export function outputOf(program, args, options = {}) {
  const result = spawn(program, args, options, ["ignore", "pipe", "ignore"]);
  return result.status === 0 ? result.stdout.trim() : null;
}

/**
 * The first of these programs that exists: each is a name on PATH or a full path.
 * @param {...string} names
 */
export function findProgram(...names) {
  const directories = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const candidates = names.flatMap((name) => directories.map((directory) => resolve(directory, name)));
  return (
    candidates.flatMap((path) => (isWindows ? [`${path}.exe`, path] : [path])).find(isExecutable) ?? null
  );
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Puts a directory first on PATH, for us and every program that we start. @param {string} directory */
export function prependToPath(directory) {
  process.env.PATH = `${directory}${delimiter}${process.env.PATH}`;
}

/**
 * Installs Debian or Ubuntu packages, and says whether that worked. False on other systems.
 * @param {string[]} packages
 */
export function installSystemPackages(packages) {
  if (!findProgram("apt-get") || !(isRoot || findProgram("sudo"))) return false;
  progress(`Installing ${packages.join(", ")} with apt-get`);
  /** @param {string[]} args */
  const aptGet = (args) =>
    isRoot
      ? attempt("apt-get", args, { env: { DEBIAN_FRONTEND: "noninteractive" } })
      : attempt("sudo", ["apt-get", ...args]);
  aptGet(["update", "-q"]);
  return aptGet(["install", "-q", "-y", "-o", "DPkg::Lock::Timeout=600", ...packages]);
}

/**
 * Installs conda-forge packages into `prefix`, and says whether that worked. False without micromamba.
 * @param {string} prefix @param {string[]} packages
 */
export function installCondaPackages(prefix, packages) {
  if (!findProgram("micromamba")) return false;
  progress(`Installing ${packages.join(", ")} from conda-forge into ${prefix}`);
  return attempt("micromamba", ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", ...packages]);
}

/**
 * Runs a script's body, and turns a `SetupError` into its message and a failing exit code.
 * @param {() => unknown} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    const isBadOption = error instanceof Error && "code" in error && /^ERR_PARSE_ARGS/.test(`${error.code}`);
    if (!(error instanceof SetupError || isBadOption)) throw error;
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}
