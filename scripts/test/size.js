import { gzipSync } from "node:zlib";
import { root, SetupError } from "../tools/system.js";

const entries = [
  { name: "default", file: "index.js", ceilingBytes: 330_000 },
  { name: "queue", file: "queue.js", ceilingBytes: 170_000 },
];

/** Reports what each entry adds to an app once bundled, minified and gzipped, and fails above its ceiling. */
export async function checkSize() {
  const { build } = await import("esbuild");
  const excesses = [];
  for (const { name, file, ceilingBytes } of entries) {
    const { outputFiles } = await build({
      stdin: { contents: `export * from "./pkg/dist/${file}";`, resolveDir: root },
      bundle: true,
      minify: true,
      format: "esm",
      write: false,
    });
    const sizeBytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
    const report = `The ${name} entry is ${(sizeBytes / 1000).toFixed(1)} KB gzipped; its ceiling is ${ceilingBytes / 1000} KB.`;
    if (sizeBytes > ceilingBytes) excesses.push(report);
    else console.log(report);
  }
  if (excesses.length > 0) throw new SetupError(excesses.join("\n"));
}
