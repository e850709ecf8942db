// What must hold between the writes that kills-page.js acknowledged and the ledger that it reads.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { passed } from "../../support/chains.js";
import { ascending, oneTo } from "../../support/numbering.js";

const counterKinds = ["plain", "cached", "form"];
const listKinds = ["sale", "receipt", "invoice", "posting", "filing", "link"];
export const everyKind = [...counterKinds, ...listKinds, "step"];

export const writesOf = (writes, kind) => writes.filter((write) => write.kind === kind);

/** `halts` are the causes of those that the store should have had. */
export function assertLedgerHolds(writes, ledger, halts = []) {
  assert.deepEqual(ledger.halts, halts);
  for (const kind of [...counterKinds, ...listKinds]) {
    const own = writesOf(writes, kind);
    assert.equal(new Set(own.map(({ number }) => number)).size, own.length, `a ${kind} number came twice`);
    const isLost = ({ number, data }) =>
      counterKinds.includes(kind)
        ? number > ledger[kind]
        : !isDeepStrictEqual(ledger[kind][number - 1], data);
    assert.deepEqual(own.filter(isLost), []);
  }
  assert.deepEqual(ledger.gaps, []);
  assert.deepEqual(ledger.verdict, passed(ledger.link.length));
  assert.deepEqual(ascending(ledger.receipt), oneTo(ledger.sale.length), "each sale has one receipt");
  assert.deepEqual(ascending(ledger.posting), oneTo(ledger.invoice.length), "each invoice has one posting");
  assert.deepEqual(
    ascending(ledger.filing.map(({ form }) => form)),
    oneTo(ledger.form),
    "each form has one filing",
  );
  assertStepsRanOnce([...writesOf(writes, "step"), ...ledger.steps], ledger.filing);
}

function assertStepsRanOnce(steps, filings) {
  const filed = new Map(filings.map((filing) => [filing.form, filing]));
  assert.deepEqual(
    steps.filter(({ form, name, token }) => filed.get(form)?.[name] !== token),
    [],
  );
  const runs = steps.filter(({ hasRun }) => hasRun).map(({ form, name }) => `${form} ${name}`);
  assert.equal(new Set(runs).size, runs.length, "a step ran again");
}

/** A backup holds all that was acknowledged before it began, and nothing that its store did not commit. */
export function assertBackupHolds(writesBefore, restored, source) {
  assertLedgerHolds(writesBefore, restored, ["restored"]);
  for (const kind of ["sale", "invoice", "link"]) {
    assert.deepEqual(restored[kind], source[kind].slice(0, restored[kind].length));
  }
}
