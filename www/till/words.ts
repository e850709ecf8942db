// How amounts, errors and the link to head office read to a cashier.
import type { ErrorCode } from "counterfoil";
import type { SyncState } from "counterfoil/sync";
import { byId } from "../shared/dom.js";

type Explanations = Partial<Record<ErrorCode, string>>;

const EXPLANATIONS: Explanations = {
  BUSY: "The till is busy. Try again, or close its other tabs.",
  CORRUPT: "Some of this till's data is damaged. Head office has all that was sent.",
  DATE_SUSPECT: "Set this device's date, and try again.",
  HALTED: "Sales are halted. The notice above says why.",
  NEWER_FORMAT: "Another tab runs a newer till. Reload this one.",
  QUOTA_EXCEEDED: "The device's storage is full.",
  SEALED: "That day is closed. Reopen it under Closing.",
  STORAGE: "The browser could not use its storage. Try again.",
  STORE_LOST: "The browser has erased this till's data.",
  UNREGISTERED: "This till needs a number from head office before it can sell, and cannot reach it yet.",
};

const PROBLEMS: Record<NonNullable<SyncState["problem"]>, string> = {
  offline: "Head office is out of reach. Keep selling: the till sends everything once it is back.",
  server: "Head office has a fault. Keep selling: the till will try again.",
  signedOut: "Head office does not know who you are. Keep selling, and sign in again.",
  clock: "This device's date differs from head office's. Set the date.",
  outdated: "There is a newer version of the till. Reload this page.",
  retired: "Head office has retired this till.",
};

const currency = new Intl.NumberFormat("en", { style: "currency", currency: "EUR" });

export const money = (cents: number): string => currency.format(cents / 100);

export const receiptCount = (count: number): string => `${count} ${count === 1 ? "receipt" : "receipts"}`;

/** An entry is a sale, a void or a closing. */
export const entryCount = (count: number): string => `${count} ${count === 1 ? "entry" : "entries"}`;

export function describeSync({ unsent, problem }: SyncState, hasNumber: boolean): string {
  if (!hasNumber) return "This till can sell once head office has given it a new number.";
  if (problem) return PROBLEMS[problem];
  return unsent > 0 ? "Sending to head office…" : "Head office has every sale.";
}

export const codeOf = (error: unknown): ErrorCode | undefined => Object(error).code;

/** `special` has the explanations that differ from the usual ones. */
export function explain(error: unknown, special: Explanations = {}): string {
  const code = codeOf(error);
  const known = code && (special[code] ?? EXPLANATIONS[code]);
  return known || (error instanceof Error ? error.message : String(error));
}

export function showError(error: unknown): void {
  byId("error").textContent = explain(error);
}
