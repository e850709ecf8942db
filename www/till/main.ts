import "counterfoil/inspector";
import { destroy } from "counterfoil";
import type { CounterfoilInspectorElement } from "counterfoil/inspector";
import { byId, ignoreSecondTaps, onPress, show } from "../shared/dom.js";
import { runBackups } from "./backups.js";
import { runCheckout } from "./checkout.js";
import { withClockChecked } from "./clock.js";
import { closeDay, reopenFrom } from "./closing.js";
import { forgetStore, noticeErasure, rememberStore } from "./erasure.js";
import { type Ledger, readLedger } from "./ledger.js";
import { runNotices } from "./notices.js";
import { prepareForOffline, sendEvenIfClosed } from "./offline.js";
import { NEXT_TILL_URL, STORE_NAME } from "./stores.js";
import { openTill, type Till } from "./till.js";
import { drawHalt, drawLedger, drawSync } from "./view.js";
import { runVoids } from "./voids.js";
import { codeOf, showError } from "./words.js";

const RETRY_MS = 2_000;

const search = byId<HTMLInputElement>("find");
let ledger: Ledger | undefined;
let unfollow = () => {};
/** The page's offline copy may be erased with the store, and can come back only once the server does. */
let mayLackOfflineCopy = false;

/** A new till needs head office once, for its number. */
async function openWhenNumbered(): Promise<Till> {
  for (;;) {
    try {
      return await openTill(STORE_NAME);
    } catch (error) {
      if (codeOf(error) !== "UNREGISTERED") throw error;
    }
    byId("unnumbered").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Draws what depends on both the ledger and the link to head office, whichever of them has changed. */
function drawStatus({ db }: Till): void {
  if (noticeErasure(db.id)) {
    for (const id of ["charged", "verdict"]) show(id, []);
    mayLackOfflineCopy = true;
  }
  const { value: sync } = db.sync.get();
  if (!sync) return;
  if (mayLackOfflineCopy && sync.lastContactAt) {
    mayLackOfflineCopy = false;
    void prepareForOffline();
  }
  drawSync(db.device, sync, ledger?.halted);
  drawHalt(ledger?.halted, sync);
  if (ledger?.storeId === db.id) rememberStore(ledger, sync.unsent);
  if (sync.unsent > 0 && sync.problem !== "retired") void sendEvenIfClosed();
}

function followLedger(till: Till): void {
  unfollow();
  let hasFailed = false;
  const live = till.db.live(() => readLedger(till, search.value.trim()));
  unfollow = live.subscribe(({ value, error }) => {
    if (error) {
      showError(error);
    } else if (value) {
      if (hasFailed) show("error", []);
      ledger = value;
      drawLedger(ledger);
      drawStatus(till);
    }
    hasFailed = error !== undefined;
  });
}

async function verifyChain({ journal }: Till): Promise<string> {
  const { ok, checked, firstBad, key } = await journal.verify();
  if (!ok) return `Link ${firstBad} of till ${key?.device} is missing or was changed.`;
  return checked === 0 ? "There are no links yet." : `Intact. Links checked: ${checked}.`;
}

function runButtons(till: Till): void {
  const actions: Record<string, () => Promise<unknown>> = {
    "send-now": () => till.db.sync.now(),
    async "close-day"() {
      const days = ledger?.days;
      if (days) await withClockChecked((confirmDate) => closeDay(till, days, confirmDate));
    },
    async reopen() {
      if (ledger?.days.closed) await reopenFrom(till, ledger.days.closed);
    },
    async verify() {
      byId("verdict").textContent = await verifyChain(till);
    },
    async keep() {
      const granted = await navigator.storage.persist();
      byId("kept").textContent = granted ? "The browser will not evict it." : "The browser declined for now.";
    },
    async "start-again"() {
      unfollow();
      await till.db.close();
      await destroy(STORE_NAME);
      forgetStore();
      location.reload();
    },
  };
  // A second press of a button does nothing while its first is under way.
  const running = new Set<string>();
  onPress(byId("till"), async ({ id }) => {
    if (!actions[id] || running.has(id)) return;
    running.add(id);
    await actions[id]().catch(showError);
    running.delete(id);
  });
  search.addEventListener("input", () => followLedger(till));
}

async function start(): Promise<void> {
  ignoreSecondTaps(window);
  addEventListener("click", () => show("error", []), { capture: true });
  byId<HTMLAnchorElement>("another-till").href = NEXT_TILL_URL;
  runNotices();

  const till = await openWhenNumbered();
  till.db.subscribe((change) => {
    // An erased store has a notice of its own.
    if (change.type === "error" && codeOf(change.error) !== "STORE_LOST") showError(change.error);
  });
  till.db.sync.subscribe(() => drawStatus(till));
  followLedger(till);
  byId<CounterfoilInspectorElement>("inspector").db = till.db;
  await runCheckout(till);
  runVoids(till);
  runButtons(till);
  runBackups(till);
  byId("unnumbered").hidden = true;
  byId("counter").hidden = false;
  byId("till").setAttribute("aria-busy", "false");
  await prepareForOffline();
}

start().catch(showError);
