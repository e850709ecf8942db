// What the inspector's tests share.

import { eventually, screen } from "./site.js";

const STRICT_POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; require-trusted-types-for 'script'";

/** One tab for the app and one, under a strict policy, for the inspector. Each has the store as `db`. */
export async function openBoth({ newTab, server, store }, entry = "index") {
  const app = await newTab();
  await app.run(async (name) => {
    globalThis.db = await counterfoil.open(name);
  }, store);
  server.route("/strict.html", "<!doctype html><body><counterfoil-inspector></counterfoil-inspector>", {
    "Content-Security-Policy": STRICT_POLICY,
  });
  const tab = await newTab("/strict.html");
  await tab.run(
    async (name, entry) => {
      globalThis.violations = [];
      addEventListener("securitypolicyviolation", ({ effectiveDirective, blockedURI }) => {
        if (!blockedURI.endsWith("favicon.ico")) violations.push(effectiveDirective);
      });
      globalThis.inspector = document.querySelector("counterfoil-inspector");
      globalThis.db = await (await import(`/dist/${entry}.js`)).open(name);
      // Assigned before the element is defined, as a framework may do.
      inspector.db = db;
      await import("/dist/inspector.js");
    },
    store,
    entry,
  );
  const view = screen(tab, "counterfoil-inspector");
  const fact = async (term) => (await view.texts("dd"))[(await view.texts("dt")).indexOf(term)];
  const showsFact = (term, pattern) =>
    eventually(async () => (await fact(term))?.replace(pattern, "match"), "match");
  return { app, tab, view, fact, showsFact };
}
