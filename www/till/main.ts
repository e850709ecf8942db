import "counterfoil/inspector";
import type { CounterfoilInspectorElement } from "counterfoil/inspector";
import { byId, onPress, show } from "../shared/dom.js";
import { headOfficeCard, verifyChain } from "./arrivals.js";
import { runBackups } from "./backups.js";
import { runCheckout } from "./checkout.js";
import { withClockChecked } from "./clock.js";
import { closeThrough, reopenDay } from "./closing.js";
import { type Ledger, readLedger } from "./ledger.js";
import { prepareForOffline, uploadEvenIfClosed } from "./offline.js";
import { openTill, type Till } from "./till.js";
import { sendAgain, UPLOAD_OPTIONS, uploader } from "./upload.js";
import { drawLedger, drawLoss, setBadge } from "./view.js";
import { showError } from "./words.js";

const HEAD_OFFICE_POLL_MS = 2_000;

/** Replaced if the browser wipes the store. */
let till: Till;
let ledger: Ledger | undefined;
let unfollow = () => {};
const refreshHeadOffice = headOfficeCard(() => till);
const search = byId<HTMLInputElement>("find");
const codeOf = (error: unknown) => Object(error).code;

async function connect(): Promise<void> {
  till = await openTill();
  till.uploads.work(uploader(till), UPLOAD_OPTIONS);
  till.db.subscribe((change) => {
    if (change.type === "error" && codeOf(change.error) !== "STORE_LOST") showError(change.error);
  });
  followLedger();
  byId("code").textContent = till.code;
  byId<CounterfoilInspectorElement>("inspector").db = till.db;
}

function followLedger(): void {
  unfollow();
  const live = till.db.live(() => readLedger(till, search.value.trim()));
  let hasFailed = false;
  unfollow = live.subscribe(({ value, error }) => {
    if (codeOf(error) === "STORE_LOST") {
      if (ledger) drawLoss(ledger);
      setLost(true);
    } else if (error) {
      showError(error);
    } else if (value) {
      if (hasFailed) show("error", []);
      ledger = value;
      drawLedger(ledger);
      setLost(false);
      void refreshHeadOffice();
    }
    hasFailed = error !== undefined;
  });
}

function setLost(isLost: boolean): void {
  byId("lost").hidden = !isLost;
  byId("counter").hidden = isLost;
}

/** A reload would not do: the wipe may have taken the page's offline copy too. */
async function startAgain(): Promise<void> {
  await connect();
  for (const id of ["arrivals", "charged", "verdict"]) show(id, []);
  await prepareForOffline();
}

function runVoids(): void {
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

function runButtons(): void {
  const actions: Record<string, (value: string) => Promise<unknown>> = {
    retry: () => sendAgain(till),
    "close-day": (day) =>
      withClockChecked((confirmDate) => closeThrough(till, day, confirmDate)).then(
        () => void uploadEvenIfClosed(),
      ),
    reopen: (day) => reopenDay(till, day),
    "start-again": startAgain,
    async verify() {
      byId("verdict").textContent = await verifyChain(till);
    },
    async keep() {
      const granted = await navigator.storage.persist();
      byId("kept").textContent = granted ? "The browser will not evict it." : "The browser declined for now.";
    },
  };
  // A second tap on a button does nothing while its first is under way.
  const running = new Set<string>();
  onPress(byId("till"), async ({ id, value }) => {
    if (!actions[id] || running.has(id)) return;
    running.add(id);
    await actions[id](value).catch(showError);
    running.delete(id);
  });
  const hold = byId<HTMLInputElement>("hold");
  hold.addEventListener("change", () =>
    (hold.checked ? till.uploads.pause() : till.uploads.resume()).catch(showError),
  );
  search.addEventListener("input", followLedger);
}

async function start(): Promise<void> {
  const drawNetwork = () => setBadge("network", "Online", navigator.onLine ? "" : "Offline");
  addEventListener("online", drawNetwork);
  addEventListener("offline", drawNetwork);
  drawNetwork();
  addEventListener("click", () => show("error", []), { capture: true });

  await connect();
  // No commit tells of a server that goes or comes back.
  setInterval(refreshHeadOffice, HEAD_OFFICE_POLL_MS);
  await runCheckout(() => till);
  runVoids();
  runButtons();
  runBackups(() => till);
  byId("till").setAttribute("aria-busy", "false");
  await prepareForOffline();
}

start().catch(showError);
