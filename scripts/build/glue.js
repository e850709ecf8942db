// Edits of wasm-bindgen's JavaScript glue, which fail if it is not as they expect.

import { SetupError } from "../tools/system.js";

/** @param {string} glue @param {string | RegExp} old @param {string} replacement */
export function replaceOnce(glue, old, replacement) {
  const parts = glue.split(old);
  if (parts.length !== 2) throw changedShape(String(old));
  return parts.join(replacement);
}

/** @param {string} place */
export function changedShape(place) {
  return new SetupError(
    `wasm-bindgen's glue has changed at \`${place}\`. Update the scripts in scripts/build.`,
  );
}
