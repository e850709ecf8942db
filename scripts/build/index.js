import { writeLlmsText } from "../manual/llms.js";
import { ensurePackages } from "../tools/packages.js";
import { buildWasm } from "./wasm.js";

/** Builds pkg/dist and llms.txt, installing what it lacks and skipping each step whose inputs are unchanged. */
export async function buildPackage({ quick = false } = {}) {
  ensurePackages();
  const profile = quick ? "quick" : "release";
  const full = await buildWasm("full", { profile, hasNumbering: true });
  // A quick build compiles once: the queue entry behaves the same on the full wasm.
  const queue = await buildWasm("queue", { profile, hasNumbering: quick });
  // The import is late because, on a fresh clone, esbuild has only just been installed.
  const { bundle } = await import("./bundle.js");
  await bundle(`${full} ${queue}`);
  writeLlmsText();
}
