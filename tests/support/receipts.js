// The server that the upload recipe of docs/guides/outbox.md talks to.

import { json } from "node:stream/consumers";
import { codeBlock } from "./markdown.js";

/**
 * Serves the recipe as /upload.js, and its endpoint. Each of `mishaps` answers one request in place
 * of the server. Gives the list of requests, which grows.
 */
export function serveReceipts(server, mishaps) {
  const requests = [];
  server.route("/upload.js", codeBlock("docs/guides/outbox.md", "upload.js"));
  server.route("/api/receipts", async (request, response) => {
    // As the header's draft has it, anything but a quoted string is malformed.
    const uid = /^"(.+)"$/.exec(request.headers["idempotency-key"])?.[1];
    const { text } = await json(request);
    const mishap = mishaps[requests.length];
    requests.push({ uid, text, at: Date.now(), headers: request.headers });
    if (mishap) mishap(response);
    else response.end(JSON.stringify({ uid }));
  });
  return requests;
}
