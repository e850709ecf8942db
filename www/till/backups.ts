// The buttons Back up and Restore.
import { destroy, type ErrorCode, open } from "counterfoil";
import { backUp, restore } from "counterfoil/backup";
import { byId } from "../shared/dom.js";
import { notify } from "./notices.js";
import type { Till } from "./till.js";
import { explain, receiptCount } from "./words.js";

/** The browser needs the address until its download has begun, and does not tell when that is. */
const DOWNLOAD_MS = 60_000;

const WRONG_FILE = "That file is not a backup of a till's receipts, or it is damaged. Pick another.";
const REFUSALS: Partial<Record<ErrorCode, string>> = {
  CONFLICT:
    "This till already has receipts, which a backup must not replace. Open another till, and restore it there.",
  CORRUPT: WRONG_FILE,
  NEWER_FORMAT: "A newer till made that backup. Reload this page, and try again.",
};

function onProgress(done: number, total: number): void {
  byId("backup-progress").textContent = `${Math.floor((100 * done) / total)}%`;
}

/** Shows what `work` gives, or why it failed. */
async function report(work: Promise<string>, success: string, failure: string, reasons = {}): Promise<void> {
  await work.then(
    (text) => notify("backup", { tone: "good", title: success, text }),
    (error) => notify("backup", { tone: "danger", title: failure, text: explain(error, reasons) }),
  );
  byId("backup-progress").textContent = "";
}

async function download({ db }: Till): Promise<string> {
  const parts: Blob[] = [];
  const write = (bytes: Uint8Array) => void parts.push(new Blob([bytes as BlobPart]));
  await backUp(db, { onProgress }).pipeTo(new WritableStream({ write }));
  const href = URL.createObjectURL(new Blob(parts));
  const name = `till-${db.device}-${new Date().toISOString().slice(0, 10)}.counterfoil`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  return `Look for ${name} among your downloads.`;
}

/** Another app's backup would restore too, and spoil the till. So the file is first tried on a spare store. */
async function holdsReceipts(file: File): Promise<boolean> {
  const name = `counterfoil-trial-${crypto.randomUUID()}`;
  const trial = await open(name, { persist: false });
  try {
    await restore(trial, file);
    const { series } = await trial.status();
    return series.some(({ name, options }) => name === "receipts" && options.by?.join() === "device");
  } finally {
    await trial.close();
    await destroy(name);
  }
}

async function restoreFrom({ db, receipts }: Till, file: File): Promise<string> {
  if (!(await holdsReceipts(file))) throw new Error(WRONG_FILE);
  const { madeAt } = await restore(db, file, { onProgress });
  const count = (await receipts.audit()).reduce((sum, { issued }) => sum + issued, 0);
  return `The till has ${receiptCount(count)}, from a backup of ${madeAt.toLocaleString()}. It takes a new number from head office, so no receipt repeats.`;
}

export function runBackups(till: Till): void {
  const picker = byId<HTMLInputElement>("backup-file");
  byId("back-up").addEventListener("click", () => report(download(till), "Backed up", "Not backed up"));
  byId("restore").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    const file = picker.files?.[0];
    // With the value cleared, picking the same file again is a change too.
    picker.value = "";
    if (file) void report(restoreFrom(till, file), "Restored", "Nothing was restored", REFUSALS);
  });
}
