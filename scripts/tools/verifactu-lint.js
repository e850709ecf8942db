// An independent check of the VeriFactu recipe, from PyPI.

import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  attempt,
  cacheDirectory,
  installCondaPackages,
  installSystemPackages,
  outputOf,
  progress,
  SetupError,
} from "./system.js";

const version = "0.4.2";
const directory = join(cacheDirectory, `verifactu-lint-${version}`);
const condaPrefix = join(cacheDirectory, "python-3.12");

function findPython() {
  const suits = "import pip, sys; sys.exit(sys.version_info < (3, 11))";
  const candidates = ["python3", join(condaPrefix, "bin/python")];
  return candidates.find((python) => outputOf(python, ["-c", suits]) !== null);
}

/** Gives the program of a Python that suits the linter, and installs one if need be. */
export function ensurePython() {
  const program =
    findPython() ||
    (installCondaPackages(condaPrefix, ["python=3.12", "pip"]) && findPython()) ||
    (installSystemPackages(["python3-pip"]) && findPython());
  if (!program) {
    throw new SetupError("The tests need Python 3.11 or later with pip. Put its python3 on PATH.");
  }
  return program;
}

/** Installs the linter. To run it, start `program` in `cwd` with `args` and then the linter's arguments. */
export function ensureVerifactuLint() {
  const program = ensurePython();
  if (!existsSync(join(directory, "verifactu_lint/cli.py"))) {
    progress(`Installing verifactu-lint ${version} into ${directory}`);
    const install = ["install", "--quiet", "--no-deps", "--only-binary", ":all:", "--target", directory];
    if (!attempt(program, ["-m", "pip", ...install, `verifactu-lint==${version}`])) {
      throw new SetupError("verifactu-lint could not be installed. Check that pip can reach its index.");
    }
  }
  return { program, args: ["-m", "verifactu_lint.cli"], cwd: directory };
}
