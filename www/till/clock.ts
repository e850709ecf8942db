// The question to the cashier when Counterfoil doubts the device's clock.
import { CounterfoilError } from "counterfoil";
import { byId } from "../shared/dom.js";

/** Makes the call, and makes it again with `confirmDate` if the cashier finds a doubted date right. */
export async function withClockChecked<T>(call: (confirmDate: boolean) => Promise<T>): Promise<T> {
  try {
    return await call(false);
  } catch (error) {
    const isDoubted = error instanceof CounterfoilError && error.code === "DATE_SUSPECT";
    if (isDoubted && (await cashierConfirmsDate())) return call(true);
    throw error;
  }
}

function cashierConfirmsDate(): Promise<boolean> {
  const dialog = byId<HTMLDialogElement>("clock-dialog");
  byId("clock-date").textContent = new Intl.DateTimeFormat("en", { dateStyle: "full" }).format(Date.now());
  // Escape closes the dialog and leaves the last answer in place.
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "right"), { once: true });
  });
}
