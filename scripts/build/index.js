import { ensurePackages } from "../tools/packages.js";
import { buildWasm } from "./wasm.js";

/** Builds pkg/dist, installing what it lacks and skipping each step whose inputs are unchanged. */
export async function buildPackage({ quick = false } = {}) {
  ensurePackages();
  const wasmFingerprint = await buildWasm(quick ? "quick" : "release");
  // Imported late: on a fresh clone, esbuild has only just been installed.
  const { bundle } = await import("./bundle.js");
  await bundle(wasmFingerprint);
}
