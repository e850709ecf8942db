// Programs come to rely on whatever the package exposes, so it exposes exactly what docs/reference/api.md lists.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { browserTest, root } from "../support/index.js";
import { officeFiles, serveOffice } from "./head-office.js";
import { createApp, slow, tarball } from "./support.js";

const read = (...path) => readFileSync(join(...path), "utf8");
const captures = (text, pattern) =>
  [...new Set(Array.from(text.matchAll(pattern), (match) => match[1]))].sort();

const reference = read(root, "docs/reference/api.md");
const membersOf = (owner) => captures(reference, new RegExp(`\`${owner}\\.(\\w+)`, "g"));
const documented = {
  Counterfoil: membersOf("db"),
  Sequence: membersOf("sequence"),
  Series: membersOf("series"),
  Chain: membersOf("chain"),
  Queue: membersOf("queue"),
  QueueWorker: membersOf("worker"),
  Job: membersOf("job"),
  Claim: [...membersOf("job"), ...membersOf("claim")].sort(),
};
const documentedExports = captures(/\| Export \|.*?\n\n/s.exec(reference)[0], /^\| `(\w+)/gm);

const app = await createApp({ ...officeFiles, "types.ts": read(root, "tests/packaging/types.ts") });

test("each entry exports what is documented", slow, async () => {
  const output = await app.node(`import { readFileSync } from "node:fs";
    const script = readFileSync(new URL(import.meta.resolve("counterfoil/counterfoil.global.js")), "utf8");
    const before = Object.keys(globalThis);
    (await import("node:vm")).runInThisContext(script);
    console.log(JSON.stringify({
      main: Object.keys(await import("counterfoil")),
      react: Object.keys(await import("counterfoil/react")),
      http: Object.keys(await import("counterfoil/http")),
      sync: Object.keys(await import("counterfoil/sync")),
      server: Object.keys(await import("counterfoil/server")),
      slim: Object.keys(await import("counterfoil/slim")),
      queue: Object.keys(await import("counterfoil/queue")),
      backup: Object.keys(await import("counterfoil/backup")),
      inspector: Object.keys(await import("counterfoil/inspector")),
      globals: Object.keys(globalThis).filter((name) => !before.includes(name)),
      classic: Object.keys(Counterfoil).sort(),
    }));`);
  assert.deepEqual(JSON.parse(output), {
    main: documentedExports,
    react: ["useLive"],
    http: ["sender"],
    sync: ["connect"],
    server: ["headOffice"],
    slim: [...documentedExports, "setWasmSource"].sort(),
    queue: documentedExports,
    backup: ["backUp", "restore"],
    inspector: [],
    globals: ["Counterfoil"],
    classic: documentedExports,
  });
});

test("the documented entries are all there are, and each has its file", () => {
  const { exports } = JSON.parse(read(app.installed, "package.json"));
  const entries = Object.keys(exports).filter((path) => path !== "./package.json");
  assert.deepEqual(
    entries.map((path) => join("counterfoil", path)).sort(),
    captures(read(root, "docs/guides/installing.md"), /^\| `(counterfoil[^`]*)`/gm),
  );
  for (const path of entries) assert.ok(read(app.installed, exports[path].default ?? exports[path]), path);
});

test("the backup entry brings no WebAssembly, and credits the libraries that it bundles", () => {
  const script = read(app.installed, "pkg/dist/backup.js");
  assert.ok(script.length < 100_000 && !/WebAssembly|^import /m.test(script));
  assert.match(script, /devalue.*Permission is hereby granted.*SheetJS/s);
});

test("the types that the entries export are the documented ones", slow, async () => {
  const { exports } = JSON.parse(read(app.installed, "package.json"));
  const files = Object.values(exports).flatMap(({ types }) => (types ? join(app.installed, types) : []));
  const output = await app.node(`import ts from "oldest-typescript";
    const files = ${JSON.stringify(files)};
    const program = ts.createProgram(files, { noLib: true, types: [], module: ts.ModuleKind.NodeNext });
    const checker = program.getTypeChecker();
    for (const file of files) {
      const entry = checker.getSymbolAtLocation(program.getSourceFile(file));
      for (const { name } of checker.getExportsOfModule(entry)) console.log(name);
    }`);
  const types = captures(output, /^([A-Z]\w+)/gm).filter((name) => !documentedExports.includes(name));
  assert.deepEqual(types, captures(reference, /\*([A-Z]\w+)\*/g));
});

browserTest(
  "handles show the documented members and no others",
  { browsers: ["chromium"] },
  async ({ newTab, store }) => {
    const visible = await (await newTab()).run(async (name) => {
      const namesOf = (object) =>
        object === null || object === Object.prototype
          ? []
          : [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
      const db = await counterfoil.open(name);
      const queue = db.queue("jobs");
      const { id } = await queue.add("payload");
      const claim = await queue.claim();
      await claim.complete("result");
      const handles = {
        Counterfoil: db,
        Sequence: db.sequence("ids"),
        Series: db.series("invoices"),
        Chain: db.chain("journal", { link: () => 0 }),
        Queue: queue,
        QueueWorker: queue.work(() => {}),
        Job: await queue.get(id),
        Claim: claim,
      };
      return Object.entries(handles).map(([type, handle]) => [type, namesOf(handle)]);
    }, store);

    for (const [type, names] of visible) {
      // A claim is on a job that has no result yet, and neither job is damaged or in a workflow.
      const listed = (members) =>
        members.filter(
          (name) =>
            !["constructor", "unreadable", "progress", "inputs"].includes(name) &&
            `${type}.${name}` !== "Claim.result",
        );
      assert.deepEqual(listed(names).sort(), listed(documented[type]), type);
    }
  },
);

browserTest(
  "both sides of head office show the documented members and no others",
  { browsers: ["chromium"] },
  async ({ newTab, server, store }) => {
    const { office } = await serveOffice(app, server);
    const tab = await newTab();
    const visible = await tab.run(async (store) => {
      const plain = Object.getOwnPropertyNames(await counterfoil.open(`${store}-plain`));
      const db = await (await import("/dist/sync.js")).connect(store, { url: "/counterfoil" });
      return {
        added: Object.getOwnPropertyNames(db).filter((name) => !plain.includes(name) && name !== "id"),
        sync: Object.keys(db.sync).sort(),
        state: Object.keys(await db.sync.now()).sort(),
      };
    }, store);
    assert.deepEqual(visible, {
      added: ["device", "sync"],
      sync: ["get", "now", "subscribe"],
      state: ["lastContactAt", "problem", "unsent"],
    });
    assert.deepEqual(Object.keys(office).sort(), membersOf("office"));
  },
);

const memberChecks = Object.entries(documented).map(([type, members]) => {
  const parameters = { Counterfoil: "", QueueWorker: "", Sequence: "<never>" }[type] ?? "<never, never>";
  const keys = `Extract<keyof import("counterfoil").${type}${parameters}, string>`;
  return `({ ${members.map((name) => `${name}: 0`)} }) satisfies Record<${keys}, 0>;`;
});
writeFileSync(join(app.directory, "members.ts"), memberChecks.join("\n"));
writeFileSync(
  join(app.directory, "worker.ts"),
  'import "counterfoil"; import "counterfoil/slim"; import "counterfoil/queue"; import "counterfoil/backup"; import "counterfoil/http"; import "counterfoil/sync";',
);

for (const compiler of ["tsc", "oldest-tsc"]) {
  const compile = (files, settings) => {
    const compilerOptions = { strict: true, noEmit: true, target: "es2022", types: [], ...settings };
    writeFileSync(join(app.directory, "tsconfig.json"), JSON.stringify({ files, compilerOptions }));
    return app.tool(compiler);
  };

  for (const [module, moduleResolution] of [
    ["node16", "node16"],
    ["nodenext", "nodenext"],
    ["esnext", "bundler"],
  ]) {
    test(
      `${compiler} accepts right uses and refuses wrong ones, resolved as ${moduleResolution}`,
      slow,
      async () => {
        const settings = { module, moduleResolution, lib: ["es2020", "dom"] };
        assert.equal(await compile(["types.ts", "members.ts"], settings), "");
      },
    );
  }

  test(`${compiler} accepts the types in a worker`, slow, async () => {
    assert.equal(await compile(["worker.ts"], { module: "nodenext", lib: ["es2020", "webworker"] }), "");
  });
}

test("publint finds nothing", slow, async () => {
  assert.match(await app.tool("publint", "run", await tarball(), "--strict"), /All good/);
});

test("arethetypeswrong finds nothing", slow, async () => {
  const entries = [
    "--entrypoints",
    ".",
    "slim",
    "queue",
    "backup",
    "inspector",
    "react",
    "http",
    "sync",
    "server",
  ];
  const report = await app.tool(
    "attw",
    await tarball(),
    "--profile",
    "esm-only",
    "--format",
    "ascii",
    ...entries,
  );
  assert.equal(report.match(/^(bundler|node16 \(from ESM\)): 🟢/gm).length, 18, report);
});
