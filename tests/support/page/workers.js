// In the page: starts workers and relays calls to them.

const workers = new Map();
const script = "/support/worker.js";

const starters = {
  dedicated: () => new Worker(script, { type: "module" }),
  shared: (name) => new SharedWorker(script, { type: "module", name }).port,
  async service() {
    await navigator.serviceWorker.register(script, { type: "module", scope: "/" });
    return (await navigator.serviceWorker.ready).active;
  },
};

export async function start(id, kind, name) {
  workers.set(id, await starters[kind](name));
}

// The ports are held here, because a port that nothing refers to can be collected before its reply arrives.
const awaitingReply = new Set();

export function evaluate(id, expression) {
  const { port1, port2 } = new MessageChannel();
  awaitingReply.add(port1);
  workers.get(id).postMessage(expression, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      awaitingReply.delete(port1);
      resolve(data);
    };
  });
}

export function terminate(id) {
  const worker = workers.get(id);
  if (worker instanceof Worker) worker.terminate();
  else worker.postMessage("self.close()");
}
