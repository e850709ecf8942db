import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { browserTest, selectedBrowsers, startServer } from "../../support/index.js";
import { oneTo } from "../../support/numbering.js";
import { sharedBrowser } from "../../support/shared-browsers.js";
import { openForBackup, serveFile } from "./support.js";

const oneBrowser = { browsers: ["chromium"] };
/** Sales with more records than a backup reads in one transaction. */
const MANY_SALES = 2_200;

test("a store of format 1, and one with every feature, read the same in every browser after a backup in any", async (t) => {
  const server = await startServer();
  t.after(() => server.close());
  const tabs = new Map();
  for (const name of selectedBrowsers()) {
    const browser = Object.assign(sharedBrowser(name), { killsTabs: false, quotaBytes: undefined });
    t.after(() => browser.closeTabs());
    tabs.set(name, await openForBackup(await browser.newTab(`${server.origin}/`), "unused"));
  }
  serveFile(server, "/file");
  for (const [from, source] of tabs) {
    for (const fill of ["fillFirstFormat", "fillWithFeatures"]) {
      const expected = await source.run(async (fill) => {
        const db = await counterfoil.open(fill);
        await globalThis[fill](db);
        await fetch("/file", { method: "PUT", body: await fileOf(db) });
        return readEverything(db);
      }, fill);
      for (const [to, target] of tabs) {
        const found = await target.run(async (store) => {
          const db = await counterfoil.open(store);
          await backup.restore(db, (await fetch("/file")).body);
          return readEverything(db);
        }, `${fill} from ${from}`);
        assert.deepEqual(found, expected, `${fill}, from ${from} to ${to}`);
      }
    }
  }
});

browserTest(
  "the fixture's file restores with all that it held",
  { alsoOnSqlite: true },
  async ({ newTab, store, server }) => {
    const path = new URL("../../fixtures/backup-1.counterfoil", import.meta.url);
    const tab = await openForBackup(await newTab(), store);
    if (process.env.MAKE_FIXTURE) {
      const file = serveFile(server, "/file");
      await tab.run(async () => {
        const source = await counterfoil.open("source");
        await fillFirstFormat(source);
        await source.haltNumbering({ reason: "Moving" });
        await fetch("/file", { method: "PUT", body: await fileOf(source) });
      });
      writeFileSync(path, file.content);
    }
    serveFile(server, "/file", readFileSync(path));
    const { answer, values, expected, next } = await tab.run(async () => {
      const answer = await backup.restore(db, await (await fetch("/file")).blob());
      const [{ name, options }] = (await db.status()).series;
      const [invoices, odd] = [db.series(name, options), await oddValues()];
      const [values, expected] = [{}, {}];
      for (const ref of Object.keys(odd)) {
        values[ref] = await spell((await invoices.find({ ref })).data);
        expected[ref] = await spell(structuredClone(odd[ref]));
      }
      await db.resumeNumbering({ reason: "Moved" });
      return {
        answer,
        values,
        expected,
        next: (await invoices.issue({ shop: "Köln" }, { date: "2026-04-01" })).text,
      };
    });
    assert.deepEqual(values, expected);
    assert.deepEqual(
      [answer.wasHalted, answer.documents, answer.jobs, next],
      [true, 19, 73, "2026-Köln-042"],
    );
  },
);

browserTest(
  "large and deep values come back the same, however the file is cut into chunks",
  { alsoOnSqlite: true },
  async ({ newTab, store }) => {
    const tab = await openForBackup(await newTab(), store);
    const { before, after } = await tab.run(async () => {
      let deep = "bottom";
      for (let depth = 0; depth < 1_000; depth++) deep = depth % 2 ? [deep] : { deep };
      const transfer = new DataTransfer();
      transfer.items.add(new File(["picked"], "picked.txt", { lastModified: 1 }));
      const failure = new Error("outer", { cause: { failure: null } });
      const large = [faults.noise(2_200_000).buffer, new Blob([faults.noise(2_200_000)])];
      // Seven bytes a turn, so that blocks end inside characters of both lengths.
      for (const data of ["😀第".repeat(500_000), large, transfer.files, failure, deep]) {
        await db.series("sales").issue({}, { data });
      }
      const read = async (db) => {
        const [text, ...others] = (await db.series("sales").list()).items.map(({ data }) => data);
        return [text === "😀第".repeat(500_000), JSON.stringify(others.pop()), await spell(others)];
      };
      const copy = await counterfoil.open("copy");
      await backup.restore(copy, streamOf(await bytesOf(await fileOf(db)), 65_537));
      return { before: await read(db), after: await read(copy) };
    });
    assert.equal(before[0], true);
    assert.deepEqual(after, before);
  },
);

browserTest(
  "every kind of error, and every kind of nesting at its limit, comes back",
  async ({ newTab, store }) => {
    const tab = await openForBackup(await newTab(), store);
    const { before, after } = await tab.run(async () => {
      const wraps = [
        (cause) => new Error("outer", { cause }),
        (inner) => Object.assign([], { inner }),
        (inner) => new Map([["inner", inner]]),
        (inner) => new Set([inner]),
      ];
      const nested = wraps.map((wrap) => Array.from({ length: 1_000 }).reduce(wrap, "bottom"));
      const full = globalThis.QuotaExceededError
        ? new QuotaExceededError("full", { quota: 1, requested: 2 })
        : new DOMException("full", "QuotaExceededError");
      for (const data of [...nested, full]) await db.series("sales").issue({}, { data });
      const innerOf = (value) => value.cause ?? value.inner ?? (value.values && [...value.values()][0]);
      const outline = ({ data }) => {
        let [depth, value] = [0, data];
        for (; innerOf(value); depth++) value = innerOf(value);
        return [depth, String(value), value.requested];
      };
      const copy = await counterfoil.open("copy");
      await backup.restore(copy, await fileOf(db));
      const read = async (db) => (await listAll(db.series("sales"))).map(outline);
      return { before: await read(db), after: await read(copy) };
    });
    assert.deepEqual(before[1].slice(0, 2), [1_000, "bottom"]);
    assert.deepEqual(after, before);
  },
);

browserTest(
  "a value that cannot leave the browser fails the backup, which names it",
  async ({ newTab, store }) => {
    const tab = await openForBackup(await newTab(), store);
    const errors = await tab.run(async () => {
      const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 128 }, false, ["encrypt"]);
      const failure = async () => {
        const reader = backup.backUp(db).getReader();
        try {
          while (!(await reader.read()).done);
        } catch (error) {
          return [error instanceof counterfoil.CounterfoilError, error.code, error.message];
        }
      };
      await db.queue("mail").addMany([{ payload: 1 }, { payload: { key } }]);
      const ofJob = await failure();
      await db.series("sales", { format: "S-{n:3}" }).issue({}, { data: new Map([[1, key]]) });
      return [ofJob, await failure()];
    });
    const cause = "cannot be backed up: it holds a CryptoKey that is not extractable.";
    assert.deepEqual(errors, [
      [true, "INVALID_ARGUMENT", `Job 2 of the queue "mail" ${cause}`],
      [true, "INVALID_ARGUMENT", `The document "S-001" of the series "sales" ${cause}`],
    ]);
  },
);

browserTest(
  "a backup under load from 3 tabs is the store as at one commit",
  { alsoOnSqlite: true },
  async ({ newTabs, store }) => {
    const [copier, ...tills] = await newTabs(4);
    await openForBackup(copier, store);
    await copier.run((count) => sell(db, count, { date: "2020-01-01" }), MANY_SALES);
    for (const [index, tab] of tills.entries()) {
      // The queue entry has to keep the journal too.
      await openForBackup(tab, store);
      await tab.run(async (index) => {
        const [sales, upload] = [
          db.series("sales", { chain: db.chain("all", { link }) }),
          db.queue("upload", { keepDone: 2 }),
        ];
        const small = await (await import("counterfoil/queue")).open(store);
        if (index === 0) {
          const mayFinish = ({ payload }) => payload.number % 2 === 0;
          const handle = (job) =>
            mayFinish(job) ? "sent" : job.fail(new Error("Refused"), { retry: false });
          globalThis.worker = small.queue("upload").work(handle);
        }
        globalThis.sold = 0;
        globalThis.selling = (async () => {
          while (!globalThis.isStopping) {
            const sale = await sales.issue({}, { ref: crypto.randomUUID(), data: index, enqueue: upload });
            if (++sold % 5 === 0) await sales.void(sale, { reason: "mistake" });
          }
        })();
      }, index);
    }
    await copier.run(async () => {
      // Between any two chunks there is a sale, and half-way there are changes to what has been copied.
      const notes = db.series("notes");
      for (const data of ["to amend", "to erase"]) await notes.issue({}, { data });
      const changeWhatIsCopied = async () => {
        await notes.amend("1", { data: "amended", reason: "typo" });
        await notes.erase("2", { reason: "asked to" });
        await db.series("sales").prune({ before: "2021-01-01" });
      };
      const nextSale = () => new Promise((resolve) => (globalThis.onSale = resolve));
      db.subscribe(({ type }) => type === "series" && globalThis.onSale?.());
      const [chunks, reader] = [[], backup.backUp(db).getReader()];
      for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
        if (chunks.push(chunk.value) === 7) await changeWhatIsCopied();
        await nextSale();
      }
      globalThis.file = new Blob(chunks);
    });
    for (const tab of tills) await tab.run(() => Object.assign(globalThis, { isStopping: true }).selling);
    await tills[0].run(() => worker.stop());

    const { answer, audit, notes, verdict, numbers, byRef, jobs, states, kinds } = await copier.run(
      async () => {
        const copy = await counterfoil.open("copy");
        const answer = await backup.restore(copy, file);
        const documents = await listAll(copy.series("sales"));
        const jobs = await listAll(copy.queue("upload"));
        const found = await Promise.all(documents.map(({ ref }) => copy.series("sales").find({ ref })));
        return {
          answer,
          audit: await copy.series("sales").audit(),
          notes: (await listAll(copy.series("notes"))).map(({ data }) => data),
          verdict: await copy.chain("all", { link }).verify(),
          numbers: documents.map(({ number }) => number),
          byRef: found.map((document) => document?.number),
          jobs: jobs.map(({ payload }) => payload.number),
          states: jobs.map(({ state }) => state),
          kinds: await storedKinds(store),
        };
      },
    );
    assert.deepEqual(audit[0].gaps, [{ from: 1, to: MANY_SALES, cause: "pruned" }]);
    assert.ok(numbers.length >= 10 && audit[0].voided > 0);
    assert.deepEqual(numbers, oneTo(audit[0].last).slice(MANY_SALES));
    assert.deepEqual(byRef, numbers);
    assert.deepEqual(notes, ["amended", undefined]);
    assert.deepEqual([verdict.ok, verdict.checked], [true, numbers.length + audit[0].voided]);
    // The worker finishes jobs in order, and only those of even numbers.
    const unfinished = jobs.filter((_, index) => states[index] !== "done");
    const firstWaiting = jobs[states.indexOf("ready")] ?? Infinity;
    assert.deepEqual(
      unfinished,
      numbers.filter((number) => number % 2 === 1 || number >= firstWaiting),
    );
    assert.deepEqual([answer.documents, answer.jobs], [numbers.length + notes.length, jobs.length]);
    assert.ok(!kinds.includes("j"));
  },
);

browserTest(
  "however a backup ends, it leaves no journal",
  { killsTabs: true, alsoOnSqlite: true, ...oneBrowser },
  async ({ newTabs, store }) => {
    const [tab, doomed] = await newTabs(2);
    await openForBackup(tab, store);
    await tab.run((count) => sell(db, count), MANY_SALES);
    const defineHelpers = () => {
      globalThis.state = async () => ((await storedKinds(store)).includes("j") ? "a journal" : "no journal");
      /** A backup that has begun, and that has not held up a sale. */
      globalThis.stalled = async (db, options) => {
        const reader = backup.backUp(db, options).getReader();
        for (let chunk = 0; chunk < 2; chunk++) await reader.read();
        await sell(db, 1);
        return reader;
      };
    };
    await tab.run(defineHelpers);
    const [journalled, clean] = ["a journal", "no journal"];
    const ended = await tab.run(async () => {
      const reader = await stalled(db);
      const states = [await state()];
      await reader.cancel();
      states.push(await state());

      const closing = await counterfoil.open(store);
      const orphan = await stalled(closing);
      await closing.close();
      states.push(await state());
      const rest = async (reader) => {
        while (!(await reader.read()).done);
      };
      states.push(await faults.outcome(rest(orphan)));

      const aborter = new AbortController();
      const aborted = await stalled(db, { signal: aborter.signal });
      aborter.abort("enough");
      return [...states, await faults.outcome(rest(aborted))];
    });
    assert.deepEqual(ended, [journalled, clean, clean, "CLOSED", "enough"]);
    await tab.waitFor(async (clean) => (await state()) === clean, clean);

    await (await openForBackup(doomed, store)).run(defineHelpers);
    await doomed.run(async () => void (await stalled(db)));
    await doomed.crash();
    await tab.waitFor(async (clean) => (await state()) === clean, clean);
  },
);

browserTest("progress rises to its total, in a backup and in its restore", async ({ newTab, store }) => {
  const tab = await openForBackup(await newTab(), store);
  const reports = await tab.run(async (count) => {
    await sell(db, count);
    const [out, back] = [[], []];
    const file = await fileOf(db, { onProgress: (...report) => out.push(report) });
    await backup.restore(await counterfoil.open("copy"), file, {
      onProgress: (...report) => back.push(report),
    });
    return [out, back];
  }, MANY_SALES + 400);
  // The ballast, the header, a counter and its witness.
  const total = 2 * (MANY_SALES + 400) + 4;
  for (const report of reports) {
    assert.ok(
      report.length > 4 && report.every(([done], index) => index === 0 || done > report[index - 1][0]),
    );
    assert.deepEqual(
      [report[0], report.at(-1)],
      [
        [0, total],
        [total, total],
      ],
    );
  }
});

browserTest("bad arguments are refused, and name the one at fault", oneBrowser, async ({ newTab, store }) => {
  const tab = await openForBackup(await newTab(), store);
  const errors = await tab.run(async () => {
    const [file, small] = [await fileOf(db), await (await import("counterfoil/queue")).open(store)];
    const firstRead = (...given) =>
      backup
        .backUp(...given)
        .getReader()
        .read();
    const locked = file.stream();
    locked.getReader();
    const calls = [
      ...[undefined, small, Promise.resolve(db)].flatMap((db) => [firstRead(db), backup.restore(db, file)]),
      ...[7, { tx: null }, { signal: {} }, { onProgress: 1 }].flatMap((options) => [
        firstRead(db, options),
        backup.restore(db, file, options),
      ]),
      ...["text", new Uint8Array(1), locked, file.stream().pipeThrough(new TextDecoderStream())].map((file) =>
        backup.restore(db, file),
      ),
    ];
    const settled = await Promise.allSettled(calls);
    return settled.map(({ reason }) => `${reason.code} ${reason.message.match(/\w+/)}`);
  });
  const expected = [...Array(6).fill("db"), ...Array(8).fill("options"), ...Array(4).fill("file")];
  assert.deepEqual(
    errors,
    expected.map((name) => `INVALID_ARGUMENT ${name}`),
  );
});
