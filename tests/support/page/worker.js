// A dedicated, shared or service worker that runs the calls that its tab relays.

import * as counterfoil from "/dist/index.js";

globalThis.counterfoil = counterfoil;

function answer(event) {
  const outcome = Promise.resolve(new Function(`return ${event.data}`)());
  event.waitUntil?.(outcome);
  outcome.then((text) => event.ports[0]?.postMessage(text));
}

self.addEventListener("message", answer);
self.addEventListener("connect", ({ ports: [port] }) => {
  port.onmessage = answer;
});
