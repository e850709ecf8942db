// Small apps that have the built package, and the frameworks of the manual's examples.

import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { ensureAppTools } from "../../scripts/tools/apps.js";
import { root } from "../../scripts/tools/system.js";
import { execute, pageWith, scratchDirectory } from "../packaging/support.js";

export const tools = ensureAppTools();
export const requireTool = createRequire(join(tools, "package.json"));

/** Gives the directory of an app that has these files. */
export function writeApp(files) {
  const app = scratchDirectory(tools);
  for (const path of ["package.json", "pkg/dist"]) {
    cpSync(join(root, path), join(app, "node_modules/counterfoil", path), { recursive: true });
  }
  for (const [path, content] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    mkdirSync(dirname(join(app, path)), { recursive: true });
    writeFileSync(join(app, path), content);
  }
  return app;
}

/** Serves a page at /app/ that runs `main.jsx`, with `html` in its element "root". */
export async function serveApp(server, files, html = "") {
  const page = pageWith(`<div id="root">${html}</div><script type="module" src="bundle.js"></script>`);
  const app = writeApp({ ...files, "index.html": page });
  const options = { bundle: true, format: "esm", jsx: "automatic", logLevel: "silent" };
  await build({ ...options, absWorkingDir: app, entryPoints: ["main.jsx"], outfile: "bundle.js" });
  server.mount("/app/", app);
}

/** Gives the errors of a strict compiler, one to a line. */
export async function typeErrors(files, compiler, settings = {}) {
  const compilerOptions = {
    ...{
      strict: true,
      noEmit: true,
      skipDefaultLibCheck: true,
      target: "es2022",
      module: "nodenext",
      types: [],
    },
    lib: ["es2023", "dom", "dom.iterable"],
    ...settings,
  };
  const app = writeApp({ ...files, "tsconfig.json": JSON.stringify({ compilerOptions }) });
  const program = {
    newest: join(root, "node_modules/typescript/bin/tsc"),
    oldest: join(tools, "node_modules/oldest-typescript/bin/tsc"),
  }[compiler];
  return execute(app, process.execPath, program).catch((error) => error.message);
}
