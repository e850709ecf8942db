import { gzipSync } from "node:zlib";
import { root, SetupError } from "../tools/system.js";

const entries = [
  { name: "default", file: "index.js", budgetBytes: 330_000 },
  { name: "queue", file: "queue.js", budgetBytes: 170_000 },
];

/** Checks what each entry adds to an app: bundled, minified and gzipped. */
export async function checkSize() {
  const { build } = await import("esbuild");
  const excesses = [];
  for (const { name, file, budgetBytes } of entries) {
    const { outputFiles } = await build({
      stdin: { contents: `export * from "./pkg/dist/${file}";`, resolveDir: root },
      bundle: true,
      minify: true,
      format: "esm",
      write: false,
    });
    const sizeBytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
    const report = `The ${name} entry is ${(sizeBytes / 1000).toFixed(1)} KB gzipped; its budget is ${budgetBytes / 1000} KB.`;
    if (sizeBytes > budgetBytes) excesses.push(report);
    else console.log(report);
  }
  if (excesses.length > 0) throw new SetupError(excesses.join("\n"));
}
