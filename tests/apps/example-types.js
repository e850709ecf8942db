// The manual's examples are JavaScript. These are the types that a reader adds to make them TypeScript.
//
// For each page:
// - `parameters` gives the type of a named function's parameter, by its text.
// - `typed` lists pieces of code, each with the same piece typed.
// - `given` declares what an example takes over from an earlier one.
// - `names` gives a file name to the example under a heading, for those that import it.
// - `skipped` names the examples that are not an app's code.

const sale = "{ id: string; totalCents: number }";
const spanishData = "{ type: string; taxCents: number; totalCents: number; rechazoPrevio?: string }";
const db = "cf.Counterfoil";
const openStore = "declare const db: cf.Counterfoil;";
/** A piece whose end may be null or undefined, which the example knows it is not. */
const sure = (code, rest) => [code + rest, `${code}!${rest}`];
/** A call with type arguments. */
const of = (method, types, rest) => [method + rest, `${method}<${types}>${rest}`];

export const sharedDeclarations = {
  "global.d.ts": `import * as counterfoil from "counterfoil";
    declare global {
      export import cf = counterfoil;
      var Counterfoil: typeof counterfoil;
      var sent: unknown;
      function importScripts(url: string): void;
      interface WindowEventMap { sync: Event & { tag: string; waitUntil(work: Promise<unknown>): void } }
    }`,
  "docs/guides/server.md/sessions.d.ts":
    "export const sessions: { find(token: string): Promise<{ shopId: string } | null> };",
  "wasm.d.ts": 'declare module "*.wasm" { const url: string; export default url; }',
  "README.md/app.d.ts": `import type { IncomingMessage, ServerResponse } from "node:http";
    export const app: { post(path: string, listener: (request: IncomingMessage, response: ServerResponse) => void): void };
    export function signedInShop(request: Request): Promise<string | null>;`,
  "docs/guides/react.md/upload.d.ts": 'export * from "../outbox.md/upload.js";',
};

export const pages = {
  "docs/guides/server.md": {
    parameters: {
      request: "Request",
      event: 'import("counterfoil/server").OfficeEvent',
      "{ query }": "{ query(sql: string, values: unknown[]): Promise<unknown> }",
      office: 'import("counterfoil/server").HeadOffice',
      shop: "string",
    },
    // tests/server/frameworks builds and runs these, beside their frameworks.
    skipped: ["express.js", "hono.js", "route.js"],
  },
  "docs/guides/backups.md": {
    parameters: {
      db,
      bytes: "Uint8Array<ArrayBuffer>",
      file: "Blob",
      reason: "string",
      name: "string",
      by: "Record<string, string[]>",
      request: "IDBRequest",
      kind: "string",
      "{ counters, lastLinks }": `{
        counters: (Awaited<ReturnType<cf.Series["counters"]>>[number] & { series: cf.Series })[];
        lastLinks: (cf.Link & { chain: cf.Chain })[];
      }`,
    },
    typed: [
      ["let parts = []", "let parts: Blob[] = []"],
      of("new Promise", "any", "((resolve, reject)"),
      ["valueAt = (index)", "valueAt = (index: number)"],
      ["([series, ...rest])", "([series, ...rest]: any[])"],
      ["(parts, last)", "(parts: unknown[], last: number | null)"],
    ],
  },
  "docs/guides/chains.md": {
    given: openStore,
    typed: [
      of("db.chain", "number, number", '("totals"'),
      ["+ data })", "+ data! })"],
      of("db.series", "{ cents: number; paymentReference: string }", '("invoices"'),
      sure("sale.link", ".seq"),
      sure("} })).link", ".seq"),
      sure('"B" })).link', ".seq"),
      [".voided.link.seq", ".voided!.link!.seq"],
    ],
  },
  "docs/guides/fiscal.md": {
    parameters: {
      db,
      ...{ taxpayer: "string", ref: "string", name: "string", format: "string", message: "string" },
      at: "Date",
      cents: "number",
      fields: "Record<string, string | undefined>",
      invoice: "cf.Doc",
      data: spanishData,
      post: "(record: unknown) => Promise<{ status: string }>",
      key: "CryptoKey",
      pkcs8: "BufferSource",
      "{ doc, data, at }": "cf.Entry<{ grossCents: number }>",
      previous: "cf.Link<string> | null",
      isClockRight: "(message: string) => boolean | Promise<boolean>",
      counter: "{ type: string; series: string }",
      options: "{ data: { grossCents: number } }",
    },
    typed: [
      of("db.chain", "string, { grossCents: number }", '("signatures"'),
      of("db.chain", `{ number: string; date: string; hash: string }, ${spanishData}`, "(`verifactu"),
      of("db.queue", "any", "(`tax office"),
      ["key.algorithm.", "(key.algorithm as RsaKeyAlgorithm)."],
      ["catch (error)", "catch (error: any)"],
      sure("value", ".trim()"),
      ...[".text", ".date"].map((field) => sure("doc", field)),
      ...[".type", ".taxCents", ".totalCents", ".rechazoPrevio", ".grossCents"].map((field) =>
        sure("data", field),
      ),
    ],
  },
  // These need the types of other libraries, and tests/guides runs them against those libraries.
  "docs/guides/chrome-extension.md": { skipped: ["background.js", "content.js", "popup.js"] },
  "docs/guides/tanstack-query.md": { skipped: ["shop.js", "till.jsx"] },
  "docs/guides/workbox.md": { skipped: ["outbox.js", "page.js", "service-worker.js"] },
  "docs/guides/second-version.md": {
    parameters: {
      database: "Parameters<typeof headOffice>[0]",
      "{ authorize, minVersion }": "Parameters<typeof headOffice>[1]",
      "{ onOutdated }": "{ onOutdated(): void }",
      send: "(to: unknown) => unknown",
    },
    typed: [
      ["= event.doc;", "= event.doc as cf.Doc<{ total: number; totalCents: number }>;"],
      ["(job) =>", "(job: cf.Claim<{ version?: number; to: string | string[] }>) =>"],
    ],
  },
  // tests/tutorial checks the types of this code, in examples/till.
  "docs/tutorial.md": {
    skipped: ["server.js", "sign-in.js", "till.js", "vite.config.js", "voiding.js", "live-sign-in.js"],
  },
  "docs/internals/contributing.md": { skipped: ["example.test.js"] },
  "docs/guides/counters.md": { given: openStore },
  "docs/guides/head-office.md": {
    parameters: {
      db: 'import("counterfoil/sync").Connected',
      element: "HTMLElement",
      getToken: "() => Promise<string>",
    },
  },
  "docs/guides/outbox.md": {
    given: `${openStore} declare const outbox: cf.Queue;`,
    parameters: {
      outbox: "cf.Queue",
      "{ onSignedOut }": "{ onSignedOut(): void }",
      "{ id, token }": "{ id: string; token: string }",
      onSignedOut: "() => void",
    },
  },
  "docs/guides/from-sql.md": {
    given: `${openStore} declare const ids: cf.Sequence<"year" | "type">, jobs: cf.Queue;
      declare const key: { year: number; type: string };`,
    typed: [
      sure("(await jobs.claimById(id))", ".complete"),
      sure("(await jobs.claimById(2))", ".payload"),
      sure("first", ".id"),
      sure("second", ".id"),
      sure("first", ".release"),
    ],
  },
  "docs/guides/importing.md": {
    given: `${openStore} import { importCsv } from "./csv.js";
      import { byInvoice } from "./layouts.js";
      declare const invoices: cf.Series, file: File, showReport: (report: object) => Promise<boolean>;`,
    parameters: {
      series: "cf.Series",
      tables: "(unknown[][] & { fault?: string })[]",
      file: "File",
      value: "unknown",
      cells: "unknown[]",
      cell: "ExcelJS.Cell",
      "{ headings, toRow, confirm, dateOrder }": `{
        headings: string[];
        toRow(cells: any[]): { text: string; date: string } | null;
        confirm(report: object): Promise<boolean>;
        dateOrder?: "DMY" | "MDY";
      }`,
      options: "Parameters<typeof importTables>[2] & { encoding?: string; sheet?: string }",
    },
    typed: [
      of("Papa.parse", "string[]", "("),
      ["customer, total])", "customer, total]: string[])"],
      ["item, amount])", "item, amount]: string[])"],
      ["value.error", "(value as ExcelJS.CellErrorValue).error"],
      sure("errors[0].row", " + 1"),
      sure("report.problems", "."),
      sure("report.skipped", ".map"),
      sure("...report.skipped", "]"),
      ["leftOut = []", "leftOut: { row: number; message: string }[] = []"],
    ],
  },
  "docs/guides/installing.md": { parameters: { warn: "(message: string) => void" } },
  "docs/guides/testing.md": { skipped: ["environment.js", "jest.config.js"] },
  "docs/reference/errors.md": { parameters: { stack: "string", namesText: "string" } },
  "docs/guides/ledger.md": {
    given: openStore,
    parameters: {
      promise: "Promise<unknown>",
      sale: "cf.IssueOptions",
      cents: "number",
    },
    typed: [
      ["if (error.code", "if ((error as cf.CounterfoilError).code"],
      ['db.series("till sales"', 'db.series<{ cents: number }, "till">("till sales"'],
      sure("evening.data.series[0]", ";"),
      sure(".reopened", "[0]"),
      sure("amended.amended", ".count"),
    ],
  },
  "docs/guides/numbering.md": {
    given: openStore,
    parameters: { number: "number", customer: "string" },
    typed: [
      sure('(await invoices.find("25/4"))', ".number"),
      sure('(await invoices.find("INV-2026-00001"))', ".data"),
      ["=> digit * (", "=> (digit as any) * ("],
    ],
  },
  "docs/guides/queues.md": {
    given: `${openStore} declare const outbox: cf.Queue;`,
    parameters: {
      db,
      outbox: "cf.Queue",
      note: "{ id: string; text: string }",
      group: "string",
      fix: "(payload: unknown, details: unknown) => unknown",
    },
    typed: [
      ['db.queue("outbox");\n\nconst worker', 'db.queue<{ item: string }>("outbox");\n\nconst worker'],
      sure("(await outbox.settled(id))", ".result"),
      sure("lastError", ".details"),
    ],
  },
  "docs/guides/react.md": { typed: [["let opening;", "let opening: Promise<cf.Counterfoil> | undefined;"]] },
  "docs/guides/transactions.md": {
    parameters: { job: "cf.Claim", sale, tx: "{ abort(): void }", error: "unknown" },
    typed: [
      ['"strict" });\napp', '"strict" }) as Dexie & { sales: Dexie.Table };\napp'],
      [
        "function rollBack(tx: { abort(): void }, error: unknown)",
        "function rollBack(tx: { abort(): void }, error: unknown): never",
      ],
      ["connecting.then(unwrap)", "connecting.then(unwrap as (database: unknown) => IDBDatabase)"],
      of("new Promise", "IDBDatabase", "("),
    ],
  },
  "docs/guides/workflows.md": {
    given: `${openStore} declare const orders: cf.Queue, sync: cf.Queue;
      declare const reserveSeat: (order: unknown, uid: string) => Promise<string>;
      declare const chargeFor: (seat: string, uid: string) => Promise<number>;`,
    parameters: {
      db,
      group: "string",
      form: "object",
      files: "Iterable<Blob>",
      videos: "cf.Queue<Blob>",
      name: "string",
      response: "Response",
    },
    typed: [
      of("db.queue", "Blob", '("uploads"'),
      ["(inputs[0])", "(inputs[0] as string)"],
      sure("(await tasks.get(receipt.id))", ".result"),
      ["(method, url, headers, body) =>", "(method: string, url: string, headers?: object, body?: Blob) =>"],
      ["(events) => async (jobs) =>", "(events: cf.Queue) => async (jobs: cf.Claim[]) =>"],
    ],
  },
};
