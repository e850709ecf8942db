import { precacheAndRoute } from "workbox-precaching";
import { STORE_PREFIX } from "./stores.js";
import { openTill } from "./till.js";

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the build. */
declare const SITE_FILES: { url: string; revision: string }[];

// No file depends on the query, so /till/?till=b is the same page.
precacheAndRoute(SITE_FILES, { ignoreURLParametersMatching: [/.*/] });
self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim().then(reloadEarlierDemo)));

// Where the browser has Background Sync, receipts leave even after the till's last tab has closed.
self.addEventListener("sync", (event) => {
  const sync = event as ExtendableEvent & { tag: string };
  if (sync.tag.startsWith(STORE_PREFIX)) sync.waitUntil(send(sync.tag));
});

async function send(storeName: string): Promise<void> {
  const { db } = await openTill(storeName);
  try {
    const { unsent } = await db.sync.now();
    // A rejection asks the browser to fire the event again later.
    if (unsent > 0) throw new Error(`${unsent} entries remain.`);
  } finally {
    await db.close();
  }
}

/**
 * The demo of release 0.2 had a store and an endpoint of its own. Its service worker shows that page once
 * more, and the page would report that the endpoint is gone.
 */
async function reloadEarlierDemo(): Promise<void> {
  const names = (await indexedDB.databases()).map(({ name }) => name);
  if (!names.includes("counterfoil:counterfoil-till") || names.some((name) => name?.includes(STORE_PREFIX)))
    return;
  // The new page loads only once this worker is active, so the navigation is not awaited.
  for (const page of await self.clients.matchAll({ type: "window" })) void page.navigate(page.url);
}
