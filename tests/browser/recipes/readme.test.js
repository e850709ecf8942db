import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { browserTest, codeBlock, root } from "../../support/index.js";

browserTest("the README's example uploads its invoice, again after a failure", async ({ newTab, server }) => {
  const uploads = [];
  const retried = new Promise((resolve) =>
    server.route("/invoices", async (request, response) => {
      uploads.push({ uid: request.headers["idempotency-key"], invoice: await json(request) });
      response.writeHead(uploads.length === 1 ? 500 : 201).end();
      if (uploads.length === 2) resolve();
    }),
  );
  server.route("/till.js", `${codeBlock("README.md", "till.js")}export { invoice, outbox };`);
  const tab = await newTab();
  const { text, date, job } = await tab.run(async () => {
    const { invoice, outbox } = await import("/till.js");
    return { ...invoice, job: await outbox.settled(invoice.jobId) };
  });
  await retried;

  assert.equal(text, `INV-${date.slice(0, 4)}-A-00001`);
  assert.deepEqual([job.state, job.failures], ["done", 1]);
  const sent = uploads.map(({ uid, invoice }) => [uid, invoice.text, invoice.data]);
  assert.deepEqual(sent, Array(2).fill([`"${job.uid}"`, text, { total: 1250 }]));
});

test("every link between the docs leads to a file and a heading", () => {
  const pages = ["README.md", ...readdirSync(join(root, "docs")).map((name) => `docs/${name}`)];
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.+)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [];
  for (const page of pages.filter((name) => name.endsWith(".md"))) {
    const prose = readFileSync(join(root, page), "utf8").replace(/^```[\s\S]*?^```$/gm, "");
    for (const [link, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const path = file ? join(root, dirname(page), file) : join(root, page);
      if (!existsSync(path) || (anchor && !anchorsOf(path).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});
