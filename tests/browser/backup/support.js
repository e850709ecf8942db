// Shared by the tests of backups.

import { buffer } from "node:stream/consumers";

/** Opens the store as `db`, with the backup entry as `backup`, and backup-page.js as globals. */
export async function openForBackup(tab, store, options) {
  await tab.run(
    async (store, options) => {
      globalThis.faults = await import("/support/faults.js");
      globalThis.backup = await import("counterfoil/backup");
      Object.assign(globalThis, await import("/tests/browser/backup/page.js"), { store });
      globalThis.db = await counterfoil.open(store, options);
    },
    store,
    options,
  );
  return tab;
}

/** Keeps what is PUT to `path`, and gives it to a GET. */
export function serveFile(server, path, content) {
  const file = { content };
  server.route(path, async (request, response) => {
    if (request.method === "PUT") file.content = await buffer(request);
    response.end(request.method === "PUT" ? undefined : file.content);
  });
  return file;
}
