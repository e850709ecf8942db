import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import sirv from "sirv";

const SOURCE = fileURLToPath(new URL("../www", import.meta.url));
export const SITE_FOLDER = join(SOURCE, "dist");
const ENTRIES = [
  "icon.svg",
  "index.html",
  "playground/main.ts",
  "playground/session-worker.ts",
  "playground/style.css",
  "till/index.html",
  "till/main.ts",
  "till/office/index.html",
  "till/office/main.ts",
  "till/office/style.css",
  "till/style.css",
];
const POLICY = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";
/** VitePress writes inline scripts and styles, and has its icons as data. */
const MANUAL_POLICY = "default-src 'self' 'unsafe-inline' data:";

/**
 * Bundles the demos into a static folder, which it empties first. The package must be built.
 * @param {string} [folder]
 */
export async function buildSite(folder = SITE_FOLDER) {
  // The tsconfig is empty, because the paths in ours would put the package's sources in place of the built package.
  const shared = {
    tsconfigRaw: {},
    absWorkingDir: SOURCE,
    outbase: SOURCE,
    outdir: folder,
    bundle: true,
    minify: true,
  };
  const { outputFiles } = await build({
    ...shared,
    entryPoints: ENTRIES,
    loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
    assetNames: "assets/[name]-[hash]",
    chunkNames: "assets/[name]-[hash]",
    format: "esm",
    splitting: true,
    write: false,
  });
  await rm(folder, { recursive: true, force: true });
  const siteFiles = [];
  for (const { path, contents } of outputFiles) {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, contents);
    const url = relative(join(folder, "till"), path).replaceAll(sep, "/");
    siteFiles.push({ url, revision: createHash("sha256").update(contents).digest("hex") });
  }
  await build({
    ...shared,
    entryPoints: {
      "till/service-worker": "till/service-worker.ts",
      "till-redirect": "till/redirect-worker.ts",
    },
    define: { SITE_FILES: JSON.stringify(siteFiles) },
  });
}

/**
 * Serves a built site, and head office's routes if it is given, on loopback.
 * @param {{ folder?: string, port?: number, headOffice?: import("node:http").RequestListener }} [options]
 */
export async function serveSite({ folder = SITE_FOLDER, port = 0, headOffice } = {}) {
  const files = sirv(folder, { dev: true });
  const server = createServer((request, response) => {
    response.setHeader("Content-Security-Policy", request.url?.startsWith("/docs") ? MANUAL_POLICY : POLICY);
    const path = request.url?.split("?")[0];
    if (headOffice && path?.startsWith("/till/api/")) headOffice(request, response);
    else if (path === "/till" || path === "/till/office" || path === "/docs")
      response.writeHead(302, { Location: request.url?.replace(path, `${path}/`) }).end();
    else files(request, response);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const address = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    url: `http://127.0.0.1:${address.port}/`,
    port: address.port,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}
