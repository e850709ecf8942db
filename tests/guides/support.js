// Makes a project of a guide's files, which finds the built package and the real libraries.

import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { build } from "esbuild";
import { ensurePackages } from "../../scripts/tools/packages.js";
import { codeBlocks, root } from "../support/index.js";
import { scratchDirectory } from "../support/scratch.js";

ensurePackages(join(root, "tests/guides"));

export const libraries = join(root, "tests/guides/node_modules");
export const inChromium = { browsers: ["chromium"] };

/** The blocks of a guide that are named as files, by name. */
export function filesOf(guide) {
  const blocks = codeBlocks(`docs/guides/${guide}.md`).filter(({ name }) => name.includes("."));
  return Object.fromEntries(blocks.map(({ name, code }) => [name, code]));
}

/** A directory with these files, in which `counterfoil` is the present build. */
export function createProject(files) {
  const directory = scratchDirectory();
  mkdirSync(join(directory, "node_modules"));
  symlinkSync(root, join(directory, "node_modules/counterfoil"), "junction");
  for (const [name, code] of Object.entries({ "package.json": '{ "type": "module" }', ...files })) {
    writeFileSync(join(directory, name), code);
  }
  return directory;
}

/** One script that holds `entry` and all that it imports. Its exports become the global `app`. */
export async function bundle(files, entry) {
  const { outputFiles } = await build({
    absWorkingDir: createProject(files),
    entryPoints: [entry],
    nodePaths: [libraries],
    bundle: true,
    globalName: "app",
    jsx: "automatic",
    define: { "process.env.NODE_ENV": '"production"' },
    write: false,
  });
  return outputFiles[0].text;
}

/** Serves a page at `path` that runs `script`. */
export function servePage(server, path, script) {
  server.route(`${path}.js`, script);
  server.route(
    path,
    `<!doctype html><link rel="icon" href="data:,"><main></main><script src="${path}.js"></script>`,
  );
}

/**
 * An endpoint that stores each POST once for its Idempotency-Key, and lists them for a GET. Set `status`
 * to make it fail: 0 cuts the connection. `posts` counts every POST, stored or not.
 */
export function serveApi(server, path) {
  const keys = new Set();
  const api = { status: 201, posts: 0, stored: [] };
  server.route(path, async (request, response) => {
    if (request.method === "GET") return response.end(JSON.stringify(api.stored));
    const body = await json(request);
    const key = request.headers["idempotency-key"] ?? Symbol();
    api.posts++;
    if (api.status === 0) return response.destroy();
    if (api.status === 201 && !keys.has(key)) {
      keys.add(key);
      api.stored.push(body);
    }
    response.writeHead(api.status).end();
  });
  return api;
}
