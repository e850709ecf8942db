// Copies the store "shop" out to a Blob and back, with counterfoil/backup and with dexie-export-import.
// Each way of copying may give a function that cleans up after it, which is not timed.

import { destroy, open } from "counterfoil";
import * as backup from "counterfoil/backup";
import { Dexie } from "dexie";
import { exportDB, importInto } from "/node_modules/dexie-export-import/dist/dexie-export-import.mjs";
import { uniqueName, watchPauses } from "./measure.js";

const files = {};

/** `atFraction` may hold the copying up. */
export async function backUp(atFraction) {
  const db = await open("shop");
  let [parts, fraction] = [[], 0];
  const onProgress = (done, total) => {
    fraction = done / total;
  };
  const write = (bytes) => {
    // As the manual's recipe does.
    parts.push(new Blob([bytes]));
    if (parts.length === 100) parts = [new Blob(parts)];
    return atFraction?.(fraction);
  };
  await backup.backUp(db, { onProgress }).pipeTo(new WritableStream({ write }));
  files.ours = new Blob(parts);
  await db.close();
}

export async function restore(atFraction) {
  const name = uniqueName();
  let read = 0;
  async function transform(bytes, controller) {
    read += bytes.length;
    await atFraction(read / files.ours.size);
    controller.enqueue(bytes);
  }
  const file = atFraction ? files.ours.stream().pipeThrough(new TransformStream({ transform })) : files.ours;
  await backup.restore(await open(name), file);
  return () => destroy(name);
}

/** The same rows: Dexie opens Counterfoil's own database. */
export async function exportWithDexie() {
  const db = await new Dexie("counterfoil:shop").open();
  files.dexie = await exportDB(db);
  db.close();
}

export async function importWithDexie() {
  const db = new Dexie(uniqueName(), { chromeTransactionDurability: "strict" });
  db.version(1).stores({ counterfoil: "" });
  await importInto(db, files.dexie, { acceptNameDiff: true, acceptVersionDiff: true });
  return () => db.delete();
}

export async function timed(copy) {
  const [start, stopWatching] = [performance.now(), watchPauses()];
  const cleanUp = await copy();
  const measured = { longestPauseMs: stopWatching(), ms: performance.now() - start };
  await cleanUp?.();
  return measured;
}

let stopping;

/** Readies a copying that stops `count` times, evenly spread. `nextStop` runs it. */
export function startWithStops(copy, count) {
  let stops = 0;
  const atFraction = (fraction) => {
    if (stops === count || fraction * (count + 1) < stops + 1) return undefined;
    stops++;
    stopping.resolve(true);
    return new Promise((resolve) => {
      stopping.goOn = resolve;
    });
  };
  const run = async () => {
    await (await copy(atFraction))?.();
    stopping.resolve(false);
  };
  stopping = { goOn: () => run().catch((error) => stopping.reject(error)) };
}

/** False once the copying has ended. */
export function nextStop() {
  return new Promise((resolve, reject) => Object.assign(stopping, { resolve, reject }).goOn());
}

let selling;

export function startSelling(sell) {
  const current = { start: performance.now(), count: 0, isOver: false };
  current.ended = (async () => {
    for (; !current.isOver; current.count++) await sell();
  })();
  selling = current;
}

/** Gives the sales a second. */
export async function stopSelling() {
  selling.isOver = true;
  await selling.ended;
  return (selling.count * 1000) / (performance.now() - selling.start);
}
