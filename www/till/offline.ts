// Installs the service workers.
import { byId } from "../shared/dom.js";
import { STORE_NAME } from "./stores.js";

type SyncRegistration = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };

let installed: Promise<SyncRegistration | null> = Promise.resolve(null);

async function install(script: string, scope: string): Promise<SyncRegistration> {
  const registration = await navigator.serviceWorker.register(script, { scope });
  const worker = registration.active ?? registration.waiting ?? registration.installing;
  while (worker?.state !== "activated") {
    if (!worker || worker.state === "redundant") throw new Error(`${script} was not installed.`);
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
  return registration;
}

export async function prepareForOffline(): Promise<void> {
  byId("offline-ready").textContent = "";
  // Some private windows lack service workers, or refuse them. The till then works, but only loads online.
  installed = install("service-worker.js", "./").catch(() => null);
  // Only the address without its slash needs this one, so the till loads offline even if it fails.
  if (await installed) await install("../till-redirect.js", "../till").catch(() => {});
  byId("offline-ready").textContent = (await installed) ? "Loads offline" : "Loads only online";
}

export async function sendEvenIfClosed(): Promise<void> {
  // Background Sync may be switched off, and the page sends without it.
  await (await installed)?.sync?.register(STORE_NAME).catch(() => {});
}
