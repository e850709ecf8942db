// An earlier release, taken from git and built by its own scripts, for the tests of compatibility.

import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { cacheDirectory, outputOf, progress, root, run, SetupError } from "./system.js";

/** Version 0.2.0. */
export const lastRelease = "5c83ee4b82a3efbb39dbbd0e4ccf9b0f47661a9e";

/** Gives a directory in the tool cache with the commit's files and its pkg/dist. @param {string} commit */
export function ensureRelease(commit) {
  const release = join(cacheDirectory, `release-${commit}`);
  if (existsSync(release)) return release;
  if (outputOf("git", ["cat-file", "-t", commit]) !== "commit") {
    throw new SetupError(
      `The tests of compatibility build the release ${commit} from git, and this checkout lacks that commit.\n` +
        "Use a full clone, or in a shallow one run: git fetch --unshallow",
    );
  }

  progress(`Building the release ${commit} into ${release}, once`);
  mkdirSync(cacheDirectory, { recursive: true });
  // Renamed only when whole, so that an interrupted build is never taken for a finished one.
  const draft = mkdtempSync(`${release}-draft-`);
  try {
    build(commit, draft);
    if (!existsSync(release)) renameSync(draft, release);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return release;
}

/**
 * Lends our npm packages to a release's directory, unless it locks others: its scripts would then
 * install those over ours.
 * @param {string} directory
 */
export function lendPackages(directory) {
  const [ours, theirs] = [root, directory].map((path) => readFileSync(join(path, "package-lock.json")));
  if (ours.equals(theirs))
    symlinkSync(join(root, "node_modules"), join(directory, "node_modules"), "junction");
}

/** @param {string} commit @param {string} directory */
function build(commit, directory) {
  run("git", ["archive", "--output", join(directory, "source.tar"), commit]);
  run("tar", ["-xf", "source.tar"], { cwd: directory });
  lendPackages(directory);
  // Cargo goes by the files' times, so in our target directory it could take today's code for the release's.
  const env = { CARGO_TARGET_DIR: join(directory, "target"), COUNTERFOIL_CACHE: cacheDirectory };
  run(process.execPath, ["scripts/build.js"], { cwd: directory, env });
  for (const name of ["source.tar", "node_modules", "target"]) {
    rmSync(join(directory, name), { recursive: true, force: true });
  }
}
