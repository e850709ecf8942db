import { gzipSync } from "node:zlib";
import { root, SetupError } from "../tools/system.js";

const budgetBytes = 200_000;

/** Checks what the default entry adds to an app: bundled, minified and gzipped. */
export async function checkSize() {
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    stdin: { contents: 'export * from "./pkg/dist/index.js";', resolveDir: root },
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  const sizeBytes = gzipSync(outputFiles[0].contents, { level: 9 }).length;
  const report = `The default entry is ${(sizeBytes / 1000).toFixed(1)} KB gzipped; its budget is ${budgetBytes / 1000} KB.`;
  if (sizeBytes > budgetBytes) throw new SetupError(report);
  console.log(report);
}
