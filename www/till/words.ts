// How amounts, uploads and errors read to a cashier.
import { CounterfoilError, type ErrorCode } from "counterfoil";
import { byId } from "../shared/dom.js";
import type { Upload } from "./till.js";

const EXPLANATIONS: Partial<Record<ErrorCode, string>> = {
  BUSY: "The till is busy. Try again, or close its other tabs.",
  DATE_SUSPECT: "Set this device's date, and try again.",
  HALTED: "Sales are halted. The notice above says why.",
  NEWER_FORMAT: "Another tab runs a newer till. Reload this one.",
  QUOTA_EXCEEDED: "The device's storage is full.",
  SEALED: "That day is closed. Reopen it under Closing.",
  STORE_LOST: "The browser has erased this till's data.",
};

const currency = new Intl.NumberFormat("en", { style: "currency", currency: "EUR" });

export const money = (cents: number): string => currency.format(cents / 100);

export const receiptCount = (count: number): string => `${count} ${count === 1 ? "receipt" : "receipts"}`;

export function nameOf(upload: Upload): string {
  if ("through" in upload.data) return `The closing of ${upload.data.through}`;
  return upload.voided ? `The void of ${upload.text}` : upload.text;
}

export const centsOf = ({ data }: Upload): number => ("totals" in data ? data.totals : data).totalCents ?? 0;

export function explain(error: unknown): string {
  if (error instanceof CounterfoilError) return EXPLANATIONS[error.code] ?? `${error.code}: ${error.message}`;
  return error instanceof Error ? error.message : String(error);
}

export function showError(error: unknown): void {
  byId("error").textContent = explain(error);
}
