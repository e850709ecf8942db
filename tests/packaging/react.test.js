// The recipe of docs/guides/react.md, alone and in a Next.js page.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { browserTest, codeBlock } from "../support/index.js";
import { assertMainJob, createApp, inChromium, pageWith } from "./support.js";

const recipe = Object.fromEntries(
  ["shop.js", "till.jsx"].map((file) => [file, codeBlock("docs/guides/react.md", file)]),
);
recipe["upload.js"] = codeBlock("docs/guides/outbox.md", "upload.js");

async function sell(tab) {
  await tab.waitFor(() => document.querySelector("button")?.disabled === false);
  await tab.run(() => document.querySelector("button").click());
}

/** Waits until the till shows this badge and these receipts. An error on the page fails at once. */
function untilShowing(tab, ...lines) {
  return tab.waitFor((wanted) => {
    const alert = document.querySelector("main [role=alert]");
    if (alert) throw new Error(alert.textContent);
    return [...document.querySelectorAll("output, li")].map((node) => node.textContent).join() === wanted;
  }, lines.join());
}

browserTest(
  "under Strict Mode, two tabs stay current and upload each sale once",
  async ({ newTabs, server }) => {
    const app = await createApp({
      ...recipe,
      "index.html": pageWith('<div id="root"></div><script src="bundle.js"></script>'),
      "main.jsx": `import { StrictMode } from "react";
      import { createRoot } from "react-dom/client";
      import Till from "./till.jsx";
      createRoot(document.getElementById("root")).render(<StrictMode><Till /></StrictMode>);`,
    });
    await app.tool("esbuild", "main.jsx", "--bundle", "--jsx=automatic", "--outfile=bundle.js");
    server.mount("/", app.directory);
    const uploaded = [];
    let answerUploads;
    const answering = new Promise((resolve) => {
      answerUploads = resolve;
    });
    server.route("/api/receipts", async (request, response) => {
      uploaded.push((await json(request)).text);
      await answering;
      response.end();
    });

    const tabs = await newTabs(2);
    for (const tab of tabs) await sell(tab);
    for (const tab of tabs) await untilShowing(tab, "2 unsynced", "R-0002", "R-0001");
    answerUploads();
    for (const tab of tabs) await untilShowing(tab, "0 unsynced", "R-0002", "R-0001");
    assert.deepEqual(uploaded.sort(), ["R-0001", "R-0002"]);
  },
);

browserTest(
  "a Next.js page renders on the server, then runs the till and the main job",
  inChromium,
  async ({ newTab, t }) => {
    const app = await createApp({
      ...recipe,
      "app/layout.jsx": 'export default ({ children }) => <html lang="en"><body>{children}</body></html>;',
      "app/api/receipts/route.js": "export const POST = () => new Response();",
      "app/page.jsx": `import { open } from "counterfoil";
      import Till from "../till.jsx";
      import MainJob from "./main-job.jsx";
      export const dynamic = "force-dynamic";
      export default async function Page() {
        const onServer = await open("shop").catch((error) => error.code);
        return <><h1>{onServer}</h1><Till /><MainJob /></>;
      }`,
      "app/main-job.jsx": `"use client";
      import * as counterfoil from "counterfoil";
      import "counterfoil/inspector";
      import { useEffect } from "react";
      import { mainJob } from "../main-job.js";
      export default function MainJob() {
        useEffect(() => { globalThis.outcome = mainJob(counterfoil); }, []);
      }`,
    });
    await app.tool("next", "build");
    const origin = await app.serve(t, "next", "start", "--hostname", "127.0.0.1");
    assert.match(await (await fetch(origin)).text(), /<h1>UNSUPPORTED<\/h1>.*<output>Opening…<\/output>/);

    const tab = await newTab(origin);
    await sell(tab);
    await untilShowing(tab, "0 unsynced", "R-0001");
    await assertMainJob(tab);
  },
);
