// npm start [-- --port 3000] [-- --quick]

import { parseArgs } from "node:util";
import { buildPackage } from "./build/index.js";
import { addManual } from "./manual/build.js";
import { main, progress, SetupError } from "./tools/system.js";

// Stored data belongs to an origin, so the demos keep theirs only if the port stays the same.
const usualPort = 4173;

await main(async () => {
  const { values } = parseArgs({ options: { port: { type: "string" }, quick: { type: "boolean" } } });
  const port = Number(values.port ?? usualPort);
  if (!Number.isInteger(port) || port < 0 || port > 65535) {
    throw new SetupError(`--port must be a whole number up to 65535, not "${values.port}".`);
  }

  await buildPackage(values);
  // The import is late because, on a fresh clone, the site's packages have only just been installed.
  const { buildSite, serveSite, SITE_FOLDER } = await import("./site.js");
  progress("Building the demos");
  await buildSite();
  await addManual(SITE_FOLDER);
  const { headOfficeOnDisk } = await import("../www/till/office/on-disk.js");
  const headOffice = headOfficeOnDisk();
  const { url } = await serveSite({ port, headOffice }).catch(
    (/** @type {NodeJS.ErrnoException} */ error) => {
      if (error.code !== "EADDRINUSE") throw error;
      if (values.port) throw new SetupError(`Port ${port} is in use. Choose another with --port.`);
      return serveSite({ port: 0, headOffice });
    },
  );
  // The first request opens the database, which takes seconds that a visitor should not wait.
  progress("Opening head office's database");
  await fetch(`${url}till/api/tills`);
  console.log("\nThe demo's head office lets everyone in, so it listens only on this machine.");
  console.log(`The manual is at ${url}docs/\nThe demos are at ${url}\nCtrl+C stops the server.`);
});
