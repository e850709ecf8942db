import { gzipSync } from "node:zlib";
import { root, SetupError } from "../tools/system.js";

const entries = [
  { name: "default", file: "index.js", targetBytes: 330_000, limitBytes: 495_000 },
  { name: "queue", file: "queue.js", targetBytes: 170_000, limitBytes: 228_000 },
];

/** Gives each entry with what it adds to an app, once bundled, minified and gzipped. */
export async function measureEntries() {
  const { build } = await import("esbuild");
  return Promise.all(
    entries.map(async (entry) => {
      const { outputFiles } = await build({
        stdin: { contents: `export * from "./pkg/dist/${entry.file}";`, resolveDir: root },
        bundle: true,
        minify: true,
        format: "esm",
        write: false,
      });
      return { ...entry, sizeBytes: gzipSync(outputFiles[0].contents, { level: 9 }).length };
    }),
  );
}

/**
 * Reports each entry's size. Both miss their targets, as docs/performance.md shows, so the stage fails only
 * above a limit that catches growth by accident.
 */
export async function checkSize() {
  const excesses = [];
  for (const { name, sizeBytes, targetBytes, limitBytes } of await measureEntries()) {
    const verdict = sizeBytes > targetBytes ? "misses" : "meets";
    const report = `The ${name} entry is ${(sizeBytes / 1000).toFixed(1)} KB gzipped, which ${verdict} its target of ${targetBytes / 1000} KB. Its limit is ${limitBytes / 1000} KB.`;
    if (sizeBytes > limitBytes) excesses.push(report);
    else console.log(report);
  }
  if (excesses.length > 0) throw new SetupError(excesses.join("\n"));
}
