import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  cacheDirectory,
  findProgram,
  installCondaPackages,
  installSystemPackages,
  isRoot,
  outputOf,
  SetupError,
} from "./system.js";

const oldestVersion = 14;
const condaVersion = 18;
// Debian keeps the server's programs off PATH, in a directory for each version.
const debianVersions = "/usr/lib/postgresql";
// Root runs the server as another user, who cannot read root's home.
const condaPrefix = join(isRoot ? "/var/cache/counterfoil" : cacheDirectory, `postgresql-${condaVersion}`);

function findPostgres() {
  const onPath = findProgram("initdb");
  const debian = existsSync(debianVersions) ? readdirSync(debianVersions) : [];
  return [
    ...debian.map((version) => join(debianVersions, version, "bin")),
    join(condaPrefix, "bin"),
    ...(onPath ? [dirname(realpathSync(onPath))] : []),
  ].find((directory) => {
    const version = outputOf(join(directory, "postgres"), ["--version"])?.match(/\d+/)?.[0];
    return Number(version) >= oldestVersion;
  });
}

/** Gives the directory that holds `initdb` and `postgres`, and installs them if need be. */
export function ensurePostgres() {
  const directory =
    findPostgres() ||
    // conda-forge's build comes first, because Debian's package also starts a system-wide server.
    (installCondaPackages(condaPrefix, [`postgresql=${condaVersion}`]) && findPostgres()) ||
    (installSystemPackages(["postgresql"]) && findPostgres());
  if (!directory) {
    throw new SetupError(
      `PostgreSQL ${oldestVersion} or later is missing, and neither micromamba nor apt-get could install it.\n` +
        "Install it from https://www.postgresql.org/download/ and put its initdb on PATH.",
    );
  }
  return directory;
}
