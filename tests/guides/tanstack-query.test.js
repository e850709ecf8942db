import assert from "node:assert/strict";
import { browserTest } from "../support/index.js";
import { screen } from "../support/site.js";
import { bundle, filesOf, inChromium, serveApi, servePage } from "./support.js";

const files = {
  ...filesOf("tanstack-query"),
  "main.jsx": `import { QueryClientProvider } from "@tanstack/react-query";
    import { createRoot } from "react-dom/client";
    import { queryClient } from "./shop.js";
    import { Till } from "./till.jsx";
    export { queryClient };
    createRoot(document.querySelector("main")).render(
      <QueryClientProvider client={queryClient}><Till /></QueryClientProvider>,
    );`,
};

/** Lets the page load with no network. */
const cachingWorker = `const paths = ["/till", "/till.js"];
  oninstall = (event) => event.waitUntil(caches.open("app").then((cache) => cache.addAll(paths)));
  onfetch = (event) => {
    if (paths.includes(new URL(event.request.url).pathname)) event.respondWith(caches.match(event.request));
  };`;

async function openTill({ server, newTab }, till = files["till.jsx"]) {
  const api = serveApi(server, "/api/sales");
  servePage(server, "/till", await bundle({ ...files, "till.jsx": till }, "main.jsx"));
  server.route("/worker.js", cachingWorker);
  const tab = await newTab("/till");
  await tab.run(async () => {
    await navigator.serviceWorker.register("/worker.js");
    await navigator.serviceWorker.ready;
  });
  await screen(tab).shows("p", ["0 unsent, 0 at the server"]);
  return { api, tab, ...screen(tab) };
}

/** Reloads the page while it is offline, and then restores the network. */
async function reloadDuringOutage(tab) {
  await tab.reload();
  await tab.setOffline(false);
}

browserTest("the default networkMode loses an offline sale at a reload", inChromium, async (context) => {
  const byDefault = files["till.jsx"].replace(', networkMode: "always"', "");
  const { api, tab, press, shows } = await openTill(context, byDefault);
  await tab.setOffline(true);
  await tab.waitFor(() => !navigator.onLine);
  await press("Sell");
  await tab.waitFor(() => app.queryClient.getMutationCache().getAll()[0]?.state.isPaused);

  await reloadDuringOutage(tab);
  await shows("p", ["0 unsent, 0 at the server"]);
  await press("Sell");
  await shows("output", ["R-0001"]);
  await shows("p", ["0 unsent, 1 at the server"]);
  assert.equal(api.stored.length, 1);
});

browserTest("the guide's till keeps an offline sale through a reload", inChromium, async (context) => {
  const { api, tab, press, shows } = await openTill(context);
  await tab.setOffline(true);
  await tab.waitFor(() => !navigator.onLine);
  await press("Sell");
  await shows("output", ["R-0001"]);
  await shows("p", ["1 unsent, 0 at the server"]);

  await reloadDuringOutage(tab);
  await shows("p", ["0 unsent, 1 at the server"]);
  await press("Sell");
  await shows("p", ["0 unsent, 2 at the server"]);
  assert.deepEqual(
    api.stored.map(({ text, data }) => [text, data.totalCents]),
    [
      ["R-0001", 450],
      ["R-0002", 450],
    ],
  );
});

browserTest("a sale in one tab refreshes the server's list in another", async (context) => {
  const { shows } = await openTill(context);
  await screen(await context.newTab("/till")).press("Sell");
  await shows("p", ["0 unsent, 1 at the server"]);
});
