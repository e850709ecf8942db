import { gzipSync } from "node:zlib";
import { root, SetupError } from "../tools/system.js";

const entries = [
  { name: "default", file: "index.js", targetBytes: 330_000, limitBytes: 450_000 },
  { name: "queue", file: "queue.js", targetBytes: 170_000, limitBytes: 228_000 },
];

/**
 * Reports what each entry adds to an app once bundled, minified and gzipped. Both miss their targets, as
 * docs/performance.md explains, so the stage fails only above a limit that catches growth by accident.
 */
export async function checkSize() {
  const { build } = await import("esbuild");
  const excesses = [];
  for (const { name, file, targetBytes, limitBytes } of entries) {
    const { outputFiles } = await build({
      stdin: { contents: `export * from "./pkg/dist/${file}";`, resolveDir: root },
      bundle: true,
      minify: true,
      format: "esm",
      write: false,
    });
    const sizeBytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
    const verdict = sizeBytes > targetBytes ? "misses" : "meets";
    const report = `The ${name} entry is ${(sizeBytes / 1000).toFixed(1)} KB gzipped, which ${verdict} its target of ${targetBytes / 1000} KB. Its limit is ${limitBytes / 1000} KB.`;
    if (sizeBytes > limitBytes) excesses.push(report);
    else console.log(report);
  }
  if (excesses.length > 0) throw new SetupError(excesses.join("\n"));
}
