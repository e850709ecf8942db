import { precacheAndRoute } from "workbox-precaching";
import { openTill } from "./till.js";
import { UPLOAD_OPTIONS, uploader } from "./upload.js";

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the build. */
declare const SITE_FILES: { url: string; revision: string }[];

// No file depends on the query, so /till/?x=1 is the same page.
precacheAndRoute(SITE_FILES, { ignoreURLParametersMatching: [/.*/] });
self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

// Where the browser has Background Sync, receipts leave even after the till's last tab has closed.
self.addEventListener("sync", (event) => (event as ExtendableEvent).waitUntil(uploadAll()));

async function uploadAll(): Promise<void> {
  const till = await openTill();
  try {
    const { remaining } = await till.uploads.drain(uploader(till), UPLOAD_OPTIONS);
    // A rejection asks the browser to fire the event again later.
    if (remaining > 0) throw new Error(`${remaining} uploads remain.`);
  } finally {
    await till.db.close();
  }
}
