// The dialog that voids a receipt.
import { byId, onPress } from "../shared/dom.js";
import { reopenFrom } from "./closing.js";
import type { Till } from "./till.js";
import { showError } from "./words.js";

export function runVoids(till: Till): void {
  const dialog = byId<HTMLDialogElement>("void-dialog");
  const reason = byId<HTMLInputElement>("void-reason");
  let confirm = async () => {};

  async function ask(text: string): Promise<void> {
    const [receipt, closed] = await Promise.all([till.receipts.find(text), till.receipts.sealedThrough()]);
    if (!receipt) return;
    const isClosed = closed !== null && receipt.date <= closed;
    confirm = async () => {
      if (isClosed) await reopenFrom(till, receipt.date);
      await till.receipts.void(receipt, { reason: reason.value.trim() });
    };
    byId("void-text").textContent = text;
    byId("void-closed").textContent = isClosed
      ? `Its day, ${receipt.date}, is closed. This reopens it, so close it again afterwards.`
      : "";
    byId("void-confirm").textContent = isClosed ? "Reopen and void" : "Void receipt";
    reason.value = "";
    dialog.showModal();
  }

  onPress(byId("receipts"), ({ value }) => ask(value).catch(showError));
  byId("void-keep").addEventListener("click", () => dialog.close());
  dialog.addEventListener("submit", () => confirm().catch(showError));
}
