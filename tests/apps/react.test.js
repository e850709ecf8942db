import assert from "node:assert/strict";
import { execute } from "../packaging/support.js";
import { browserTest } from "../support/index.js";
import { join } from "../support/sessions.js";
import { serveApp, writeApp } from "./support.js";

const counter = `import { useLive } from "counterfoil/react";
  import { createElement } from "react";
  export const renders = [];
  export function Counter({ db, queue }) {
    const { value, error, loading } = useLive(db, async (db) => queue + " " + (await db.queue(queue).counts()).ready, [queue]);
    const text = loading ? "loading" : (error?.code ?? value);
    renders.push([queue, text]);
    return createElement("output", null, text);
  }`;

/** On the queue entry. `following` counts the hook's subscriptions to the store. */
const main = `import { open } from "counterfoil/queue";
  import { StrictMode } from "react";
  import { hydrateRoot } from "react-dom/client";
  import { Counter, renders } from "./counter.js";
  const opening = open(location.hash.slice(1)).then((db) => {
    const live = db.live.bind(db);
    db.live = (query) => ({
      subscribe(listener) {
        const unsubscribe = live(query).subscribe(listener);
        following++;
        return () => unsubscribe(void following--);
      },
    });
    return db;
  });
  const page = (db, queue) => <StrictMode><Counter db={db} queue={queue} /></StrictMode>;
  const complaints = [];
  console.error = (complaint) => complaints.push(String(complaint));
  const root = hydrateRoot(document.getElementById("root"), page(opening, "jobs"), { onRecoverableError: console.error });
  const show = (db, queue) => root.render(page(db, queue));
  Object.assign(globalThis, { following: 0, complaints, renders, root, opening, open, show });`;

const untilShowing = (tab, text) =>
  tab.waitFor((text) => document.querySelector("output")?.textContent === text, text);

let rendering;
function renderOnServer() {
  const script = `import { createElement } from "react";
    import { renderToString } from "react-dom/server";
    import { Counter } from "./counter.js";
    process.stdout.write(renderToString(createElement(Counter, { db: undefined, queue: "jobs" })));`;
  rendering ??= execute(
    writeApp({ "counter.js": counter, "render.js": script }),
    process.execPath,
    "render.js",
  );
  return rendering;
}

browserTest(
  "useLive renders on a server, hydrates under Strict Mode and follows another tab",
  async (context) => {
    const html = await renderOnServer();
    assert.equal(html, "<output>loading</output>");
    await serveApp(context.server, { "counter.js": counter, "main.jsx": main }, html);
    const other = await join(await context.newTab(), context.store);
    const tab = await context.newTab(`/app/#${context.store}`);
    await untilShowing(tab, "jobs 0");
    await other.run(() => fill("tea", "cake"));
    await untilShowing(tab, "jobs 2");
    assert.equal(await tab.run(() => following), 1);

    await tab.run(() => show(opening, "mail"));
    await untilShowing(tab, "mail 0");
    await tab.run(async () => show(await opening, "jobs"));
    await untilShowing(tab, "jobs 2");
    await other.run(() => db.close({ everywhere: true }));
    await untilShowing(tab, "CLOSED");
    await tab.run(() => show(open(""), "jobs"));
    await untilShowing(tab, "INVALID_ARGUMENT");

    const seen = await tab.run(() => {
      root.unmount();
      const stale = renders.filter(([queue, text]) => text.includes(" ") && !text.startsWith(queue));
      return { following, complaints, stale };
    });
    assert.deepEqual(seen, { following: 0, complaints: [], stale: [] });
  },
);

const mistaken = `import { open } from "counterfoil/queue";
  import { useLive } from "counterfoil/react";
  import { createRoot } from "react-dom/client";
  const db = await open(location.hash.slice(1));
  const jobs = db.queue("jobs");
  const query = () => jobs.counts();
  const messageOf = (use) =>
    new Promise((resolve) => {
      function Page() {
        const { error } = use();
        if (error) resolve(error.message);
      }
      createRoot(document.createElement("p"), { onUncaughtError: ({ message }) => resolve(message) }).render(<Page />);
    });
  globalThis.messages = await Promise.all([
    messageOf(() => useLive(query, [])),
    messageOf(() => useLive(jobs, query)),
    messageOf(() => useLive(db, query, [{}])),
    messageOf(() => useLive(Promise.resolve(db), query)),
  ]);`;

browserTest(
  "useLive names a mistake, and never renders for ever",
  { browsers: ["chromium"] },
  async (context) => {
    await serveApp(context.server, { "main.jsx": mistaken }, "");
    const tab = await context.newTab(`/app/#${context.store}`);
    const messages = await tab.waitFor(() => globalThis.messages);
    const expected = [
      /query must be a function/,
      /db must be a store/,
      /new at each render/,
      /new at each render/,
    ];
    for (const [index, pattern] of expected.entries()) assert.match(messages[index], pattern);
  },
);

/** `deps` are spread from a prop. While `gate` is a promise, a sibling suspends their parent. */
const changing = `import { open } from "counterfoil/queue";
  import { useLive } from "counterfoil/react";
  import { Suspense, use } from "react";
  import { createRoot } from "react-dom/client";
  const db = await open(location.hash.slice(1));
  const jobs = db.queue("jobs");
  function Ids({ ids }) {
    const { value } = useLive(db, async () => ids.join() + " of " + (await jobs.counts()).ready + (runs++, ""), ids);
    return <output>{value}</output>;
  }
  const Waiting = ({ gate }) => gate && use(gate);
  const root = createRoot(document.getElementById("root"), { onUncaughtError: ({ message }) => errors.push(message) });
  const show = (ids, gate) => root.render(<Suspense fallback={<p />}><Ids ids={ids} /><Waiting gate={gate} /></Suspense>);
  Object.assign(globalThis, { jobs, show, runs: 0, errors: [] });`;

const changes = {
  "follows deps that grow": async (tab) => {
    await tab.run(() => show([1, 2]));
    await untilShowing(tab, "1,2 of 0");
  },
  "sits out a parent that suspends through many commits": async (tab) => {
    await tab.run(() => show([2], new Promise((resolve) => (globalThis.proceed = resolve))));
    await tab.waitFor(() => document.querySelector("p") !== null);
    await tab.waitFor(async () => (await jobs.add("sale")) && runs > 30);
    assert.deepEqual(await tab.run(() => errors), []);
    const { ready } = await tab.run(() => proceed() ?? jobs.counts());
    await untilShowing(tab, `2 of ${ready}`);
  },
};

for (const [title, change] of Object.entries(changes)) {
  browserTest(`useLive ${title}`, { browsers: ["chromium"] }, async (context) => {
    await serveApp(context.server, { "main.jsx": changing }, "");
    const tab = await context.newTab(`/app/#${context.store}`);
    await tab.waitFor(() => "show" in globalThis);
    await tab.run(() => show([1]));
    await untilShowing(tab, "1 of 0");
    await change(tab);
  });
}
