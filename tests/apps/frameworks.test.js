// The examples of docs/guides/live.md, and the one with fake timers of docs/guides/testing.md.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { execute, inChromium, slow } from "../packaging/support.js";
import { browserTest, codeBlock } from "../support/index.js";
import { requireTool, serveApp, tools, writeApp } from "./support.js";

const example = (name) => codeBlock("docs/guides/live.md", name);

const apps = {
  "plain JavaScript": () => ({ "main.jsx": example("badge.js") }),
  Vue() {
    const { parse, compileScript } = requireTool("vue/compiler-sfc");
    const { descriptor } = parse(example("Unsynced.vue"));
    return {
      "unsynced.js": compileScript(descriptor, { id: "unsynced", inlineTemplate: true }).content,
      "main.jsx": `import { createApp } from "vue";
        import Unsynced from "./unsynced.js";
        createApp(Unsynced).mount("#root");`,
    };
  },
  Svelte: () => ({
    "unsynced.js": requireTool("svelte/compiler").compile(example("Unsynced.svelte"), {}).js.code,
    "main.jsx": `import { mount } from "svelte";
      import Unsynced from "./unsynced.js";
      mount(Unsynced, { target: document.getElementById("root") });`,
  }),
};

for (const [name, files] of Object.entries(apps)) {
  browserTest(`the badge in ${name} follows another tab`, inChromium, async ({ newTab, server }) => {
    await serveApp(server, { "shop.js": codeBlock("docs/guides/react.md", "shop.js"), ...files() });
    const [other, tab] = [await newTab(), await newTab("/app/")];
    const untilShowing = (text) =>
      tab.waitFor((text) => (document.querySelector("output")?.textContent ?? document.title) === text, text);
    await untilShowing("0 unsynced");
    await other.run(async () => (await counterfoil.open("shop")).queue("uploads").add("sale"));
    await untilShowing("1 unsynced");
  });
}

browserTest("every handle works from inside Vue's reactive", inChromium, async ({ newTab, server }) => {
  const main = `import { open } from "counterfoil";
    import { reactive } from "vue";
    const state = reactive({ db: await open("shop") });
    const use = async () => {
      state.jobs = state.db.queue("jobs");
      state.chain = state.db.chain("links", { link: ({ seq }) => seq });
      state.sales = state.db.series("sales", { chain: state.chain });
      state.ids = state.db.sequence("ids");
      await state.sales.issue({}, { enqueue: state.jobs });
      state.claim = await state.jobs.claim();
      await state.claim.complete();
      state.worker = state.jobs.work(() => {});
      await state.worker.stop();
      return [await state.ids.next(), (await state.chain.head()).seq, (await state.jobs.counts()).done];
    };
    globalThis.outcome = await use().catch(String);`;
  await serveApp(server, { "main.jsx": main });
  assert.deepEqual(await (await newTab("/app/")).waitFor(() => globalThis.outcome), [1, 1, 1]);
});

test("under Vitest's fake timers, a minute's backoff passes at once", slow, async () => {
  const app = writeApp({ "backoff.test.js": codeBlock("docs/guides/testing.md", "backoff.test.js") });
  // Less than the backoff, so that the real clock cannot pass the test.
  const vitest = [
    join(tools, "node_modules/vitest/vitest.mjs"),
    "run",
    "--reporter=json",
    "--testTimeout=45000",
  ];
  const report = JSON.parse(await execute(app, process.execPath, ...vitest));
  assert.deepEqual([report.numPassedTests, report.numFailedTests], [1, 0]);
});
