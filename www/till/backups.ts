// The buttons Back up, Restore and Carry on.
import { backUp, restore } from "counterfoil/backup";
import { byId } from "../shared/dom.js";
import type { Till } from "./till.js";
import { receiptCount, showError } from "./words.js";

/** The browser needs the address until its download has begun, and does not tell when that is. */
const DOWNLOAD_MS = 60_000;

function tell(news: string): void {
  byId("backup-news").textContent = news;
}

function fail(error: unknown): void {
  tell("");
  showError(error);
}

const showProgress = (done: number, total: number) => tell(`${Math.floor((100 * done) / total)}%`);

async function download({ db, code }: Till): Promise<void> {
  const parts: Blob[] = [];
  const write = (bytes: Uint8Array) => void parts.push(new Blob([bytes as BlobPart]));
  await backUp(db, { onProgress: showProgress }).pipeTo(new WritableStream({ write }));
  const href = URL.createObjectURL(new Blob(parts));
  const name = `${code}-${new Date().toISOString().slice(0, 10)}.counterfoil`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  tell(`Made ${name}`);
}

async function restoreFrom({ db }: Till, file: File): Promise<void> {
  const { documents, madeAt } = await restore(db, file, { onProgress: showProgress });
  byId("error").textContent = "";
  tell(`Restored ${receiptCount(documents)}, as of ${madeAt.toLocaleString()}`);
}

export function runBackups(currentTill: () => Till): void {
  const picker = byId<HTMLInputElement>("backup-file");
  byId("back-up").addEventListener("click", () => download(currentTill()).catch(fail));
  byId("restore").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    const file = picker.files?.[0];
    // So that picking the same file again is a change too.
    picker.value = "";
    if (file) restoreFrom(currentTill(), file).catch(fail);
  });
  byId("carry-on").addEventListener("click", () => currentTill().carryOn().catch(showError));
}
