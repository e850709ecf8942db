import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join, sep } from "node:path";
import { root } from "../../scripts/tools/system.js";
import { onUnusedPort } from "./ports.js";

/** Chromium and Firefox resolve this to loopback, yet treat it as insecure: it has no Web Locks. */
export const insecureHost = "shop.test";

const contentTypes = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".mjs": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

function send(response, path, body, headers) {
  response.writeHead(200, {
    "Content-Type": contentTypes[extname(path) || ".html"] ?? "application/octet-stream",
    "Service-Worker-Allowed": "/",
    ...headers,
  });
  response.end(body);
}

/**
 * A loopback server. It starts with the test page at /, an empty one at /blank.html, the package
 * under /dist/, and /node_modules/ and /tests/ from the checkout.
 */
export function startServer() {
  return onUnusedPort(startOnAnyPort);
}

async function startOnAnyPort() {
  const routes = new Map();
  const mounts = [];

  async function respond(request, response) {
    const path = decodeURIComponent(new URL(request.url, "http://localhost").pathname);
    if (routes.has(path)) return routes.get(path)(request, response);
    for (const { prefix, directory, headers } of mounts.filter(({ prefix }) => path.startsWith(prefix))) {
      const file = join(directory, path.slice(prefix.length), path.endsWith("/") ? "index.html" : "");
      const body = file.startsWith(join(directory, sep)) && (await readFile(file).catch(() => null));
      if (body) return send(response, file, body, headers);
    }
    response.writeHead(404).end();
  }

  const http = createServer((request, response) =>
    respond(request, response).catch((error) => {
      console.error(`The test server failed on ${request.url}:`, error);
      response.destroy();
    }),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  const { port } = http.address();

  const server = {
    port,
    origin: `http://127.0.0.1:${port}`,
    insecureOrigin: `http://${insecureHost}:${port}`,
    /** Answers one path, with a Node handler or with fixed content, typed by the path's extension. */
    route(path, answer, headers) {
      routes.set(
        path,
        typeof answer === "function" ? answer : (_, response) => send(response, path, answer, headers),
      );
    },
    /** Serves a directory under a prefix that ends in "/". Later mounts are tried first. */
    mount(prefix, directory, headers) {
      mounts.unshift({ prefix, directory, headers });
    },
    close() {
      const closed = new Promise((resolve) => http.close(resolve));
      http.closeAllConnections();
      return closed;
    },
  };
  server.mount("/", join(root, "tests/support/page"));
  server.mount("/support/", join(root, "tests/support/page"));
  server.mount("/dist/", join(root, "pkg/dist"));
  server.mount("/node_modules/", join(root, "node_modules"));
  server.mount("/tests/", join(root, "tests"));
  return server;
}

/** A loopback port for a program that cannot pick its own. */
export async function freePort() {
  const { port, close } = await startServer();
  await close();
  return port;
}
