// Head office as `npm start` runs it. Deleting the folder `data` beside this file empties it.
import { mkdir } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { PGlite } from "@electric-sql/pglite";
import { createHeadOffice } from "./server.js";

/**
 * Opens the database at the first request, in a folder named for the port. PGlite has no lock of its own,
 * but only one process can hold a port. A browser, too, keeps the tills of each port apart.
 * @returns {import("node:http").RequestListener}
 */
export function headOfficeOnDisk() {
  /** @type {Promise<import("node:http").RequestListener> | undefined} */
  let opening;
  return async (request, response) => {
    opening ??= open(fileURLToPath(new URL(`data/${request.socket.localPort}`, import.meta.url)));
    (await opening)(request, response);
  };
}

/** @param {string} folder */
async function open(folder) {
  await mkdir(folder, { recursive: true });
  return createHeadOffice(new PGlite(folder));
}
