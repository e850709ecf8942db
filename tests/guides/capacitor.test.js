// Runs Capacitor's own bridge script in a page, with a stand-in for the Android side.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { browserTest } from "../support/index.js";
import { inChromium, libraries } from "./support.js";

const bridge = join(libraries, "@capacitor/android/capacitor/src/main/assets/native-bridge.js");

browserTest(
  "sender's JSON survives the fetch that CapacitorHttp puts in place",
  inChromium,
  async ({ newTab, server, store }) => {
    server.route("/bridge.js", readFileSync(bridge));
    const sent = await (await newTab()).run(async (store) => {
      const handedOver = new Promise((resolve) => {
        globalThis.androidBridge = { postMessage: (message) => resolve(JSON.parse(message)) };
      });
      globalThis.WEBVIEW_SERVER_URL = "https://localhost";
      globalThis.CapacitorHttpAndroidInterface = { isEnabled: () => true };
      globalThis.CapacitorCookiesAndroidInterface = { isEnabled: () => false };
      const { sender } = await import("counterfoil/http");
      const outbox = (await counterfoil.open(store)).queue("outbox");
      await import("/bridge.js");

      const headers = { "Content-Type": "application/json" };
      const request = ({ payload }) =>
        new Request("/api", { method: "POST", headers, body: JSON.stringify(payload) });
      outbox.work(sender(outbox, { request }));
      await outbox.add({ item: "thé" });
      return handedOver;
    }, store);
    assert.deepEqual([sent.pluginId, sent.options.data], ["CapacitorHttp", { item: "thé" }]);
  },
);
