// Runs the resumable upload of docs/guides/workflows.md against a real tus server.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensurePackages } from "../../scripts/tools/packages.js";
import { browserTest, codeBlock, root } from "../support/index.js";
import { scaled } from "../support/scale.js";
import { joinedTabs } from "../support/sessions.js";

ensurePackages(join(root, "tests/tus"));
const { Server } = await import("@tus/server");
const { FileStore } = await import("@tus/file-store");

const MIB = 1024 * 1024;

/** `intercept` may keep a PATCH from the tus server, by returning true. */
function serveTus({ server, t }, intercept) {
  const directory = mkdtempSync(join(tmpdir(), "counterfoil-tus-"));
  t.after(() => rmSync(directory, { recursive: true, force: true }));
  const seen = { uploads: 0, acknowledged: 0, resentOffsets: [] };
  const tus = new Server({
    path: "/files",
    datastore: new FileStore({ directory }),
    namingFunction() {
      server.route(`/files/${++seen.uploads}`, handle);
      seen.acknowledged = 0;
      return String(seen.uploads);
    },
  });
  function handle(request, response) {
    if (request.method === "PATCH") {
      const offset = Number(request.headers["upload-offset"]);
      if (offset < seen.acknowledged) seen.resentOffsets.push(offset);
      if (intercept(offset, response)) return;
      const end = offset + Number(request.headers["content-length"]);
      response.on("finish", () => {
        if (response.statusCode === 204) seen.acknowledged = end;
      });
    }
    return tus.handle(request, response);
  }
  server.route("/files", handle);
  server.route("/resumable.js", codeBlock("docs/guides/workflows.md", "resumable.js"));
  const hashOf = (name) =>
    createHash("sha256")
      .update(readFileSync(join(directory, name)))
      .digest("hex");
  return { seen, hashOf, tus };
}

/** Gives the file's hash. */
async function addFile(size) {
  const bytes = new Uint8Array(size);
  for (let at = 0; at < size; at += 65_536) crypto.getRandomValues(bytes.subarray(at, at + 65_536));
  await jobs.add(new Blob([bytes]));
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function startWorker() {
  jobs.work((await import("/resumable.js")).uploader(jobs));
}

browserTest(
  "an upload whose tab is killed three times sends no acknowledged chunk again",
  { killsTabs: true },
  async (context) => {
    const size = scaled({ short: 4, full: 50 }) * MIB + 123;
    const stops = [1, 2, 3].map((quarter) => Math.floor((quarter * size) / 4 / MIB) * MIB);
    const stalls = new EventEmitter();
    const { seen, hashOf } = serveTus(context, (offset) => offset === stops[0] && stalls.emit("stalled"));
    let hash;
    while (stops.length > 0) {
      const [tab] = await joinedTabs(context, 1);
      hash ??= await tab.run(addFile, size);
      await Promise.all([once(stalls, "stalled"), tab.run(startWorker)]);
      const { progress } = await tab.run(() => jobs.get(1));
      assert.equal(progress.offset, stops[0]);
      await tab.crash();
      stops.shift();
    }
    const [tab] = await joinedTabs(context, 1);
    await tab.run(startWorker);
    const { state, crashes, result } = await tab.run(() => jobs.settled(1));
    assert.deepEqual([state, crashes, result], ["done", 3, `${context.server.origin}/files/1`]);
    assert.deepEqual(seen, { uploads: 1, acknowledged: size, resentOffsets: [] });
    assert.equal(hashOf("1"), hash);
  },
);

browserTest("an upload that the server has dropped starts again", async (context) => {
  const { seen, hashOf, tus } = serveTus(context, (offset, response) => {
    if (offset === 0 || seen.uploads > 1) return false;
    tus.datastore.remove("1").then(() => response.writeHead(500).end());
    return true;
  });
  const [tab] = await joinedTabs(context, 1, { queue: { backoff: { baseMs: 1 } } });
  const hash = await tab.run(addFile, MIB + 1);
  await tab.run(startWorker);
  assert.equal((await tab.run(() => jobs.settled(1))).state, "done");
  assert.deepEqual([seen.uploads, hashOf("2")], [2, hash]);
});

browserTest("an upload outlasts a 403 and a 401, and sends no chunk twice", async (context) => {
  const statuses = [403, 401];
  const { seen, hashOf } = serveTus(
    context,
    (offset, response) => offset > 0 && statuses.length > 0 && response.writeHead(statuses.shift()).end(),
  );
  const [tab] = await joinedTabs(context, 1, { queue: { maxAttempts: 1, backoff: { baseMs: 1 } } });
  const hash = await tab.run(addFile, 2 * MIB + 1);
  await tab.run(startWorker);
  assert.equal((await tab.run(() => jobs.settled(1))).state, "done");
  assert.deepEqual([seen.uploads, seen.resentOffsets, hashOf("1")], [1, [], hash]);
});
