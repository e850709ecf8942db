import "counterfoil/inspector";
import type { CounterfoilInspectorElement } from "counterfoil/inspector";
import { byId, coalesce, onPress, showError } from "../shared/dom.js";
import { runBackups } from "./backups.js";
import { changeQuantity, loadBasket, saveBasket, toSale } from "./basket.js";
import { openTill, type Till } from "./till.js";
import { UPLOAD_OPTIONS, upload } from "./upload.js";
import { drawBasket, drawHeadOffice, drawLedger, drawProducts, PRICES_CENTS } from "./view.js";

type SyncRegistration = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };

async function installServiceWorker(): Promise<SyncRegistration> {
  await navigator.serviceWorker.register("service-worker.js");
  return navigator.serviceWorker.ready;
}

// Some private windows lack service workers, or refuse them. The till then works, but only loads online.
const offlineReady = installServiceWorker().catch(() => null);

async function uploadEvenIfClosed(): Promise<void> {
  // Background Sync may be switched off, and the page's own worker uploads without it.
  await (await offlineReady)?.sync?.register("upload").catch(() => {});
}

async function runCheckout(till: Till): Promise<void> {
  // A reload between the commit and the emptying of the basket leaves a paid basket behind.
  if (await till.receipts.find({ ref: loadBasket().id })) saveBasket([]);
  drawProducts();
  drawBasket();

  let charging = false;
  onPress(byId("checkout"), (button) => {
    const { name, value } = button;
    const priceCents = PRICES_CENTS[name];
    if (charging || priceCents === undefined) return;
    changeQuantity(name, priceCents, Number(value));
    byId("charged").textContent = "";
    drawBasket();
    // Removing a line's last item removes its button, and the keyboard needs somewhere to be.
    if (!button.isConnected) byId("products").querySelector<HTMLElement>(`[name="${name}"]`)?.focus();
  });

  onPress(byId("payment"), async () => {
    if (charging) return;
    charging = true;
    try {
      const basket = loadBasket();
      const receipt = await till.charge(basket.id, toSale(basket));
      // Only now is the sale on disk. After a failure the basket stays, to be charged again.
      saveBasket([]);
      byId("error").textContent = "";
      byId("charged").textContent = `${receipt.replayed ? "Already charged as" : "Receipt"} ${receipt.text}`;
      void uploadEvenIfClosed();
    } catch (error) {
      showError(error);
    } finally {
      charging = false;
      drawBasket();
    }
  });
}

function runVoids(till: Till): void {
  const dialog = byId<HTMLDialogElement>("void-dialog");
  const reason = byId<HTMLInputElement>("void-reason");
  let receiptText = "";
  onPress(byId("receipts"), ({ value }) => {
    receiptText = value;
    byId("void-text").textContent = value;
    reason.value = "";
    dialog.showModal();
  });
  byId("void-keep").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", () => {
    till.voidReceipt(receiptText, reason.value.trim()).then(uploadEvenIfClosed, showError);
  });
}

function runUploads({ uploads }: Till): void {
  uploads.work(upload, UPLOAD_OPTIONS);
  // With the network back, there is no reason to sit out the rest of a backoff.
  addEventListener("online", () => uploads.retryAll("delayed").catch(showError));
  byId("retry").addEventListener("click", () => {
    Promise.all([uploads.retryAll("dead"), uploads.retryAll("delayed")]).catch(showError);
  });
  const hold = byId<HTMLInputElement>("hold");
  hold.addEventListener("change", () => (hold.checked ? uploads.pause() : uploads.resume()).catch(showError));
}

async function start(): Promise<void> {
  const till = await openTill();
  const redraws = [coalesce(() => drawLedger(till)), coalesce(() => drawHeadOffice(till.code))];
  const draw = () => Promise.all(redraws.map((redraw) => redraw()));
  till.db.subscribe((change) => (change.type === "error" ? showError(change.error) : draw()));
  addEventListener("online", draw);
  addEventListener("offline", draw);
  void draw();

  runUploads(till);
  runVoids(till);
  runBackups(till);
  await runCheckout(till);
  byId("code").textContent = till.code;
  byId<CounterfoilInspectorElement>("inspector").db = till.db;
  byId("keep").addEventListener("click", async () => {
    const granted = await navigator.storage.persist();
    byId("kept").textContent = granted ? "The browser will not evict it." : "The browser declined for now.";
  });
  byId("till").setAttribute("aria-busy", "false");
  byId("offline-ready").textContent = (await offlineReady) ? "Loads offline" : "Loads only online";
}

start().catch(showError);
