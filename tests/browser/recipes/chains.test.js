import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { generateKeyPairSync, verify } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureVerifactuLint } from "../../../scripts/tools/verifactu-lint.js";
import { passed } from "../../support/chains.js";
import { openIn } from "../../support/faults.js";
import { browserTest, codeBlocks } from "../../support/index.js";
import { loadRecipe } from "../../support/recipes.js";
import { scratchDirectory } from "../../support/scratch.js";

const page = "docs/chains.md";

async function tabWithRecipe({ newTab, server, store }, heading) {
  const tab = await openIn(await newTab(), store);
  await loadRecipe(tab, server, page, heading);
  return tab;
}

browserTest("the examples of docs/chains.md give what they say", async (context) => {
  const tab = await tabWithRecipe(context, "A SHA-256 chain");
  const examples = codeBlocks(page).filter(({ name }) => name === "usage");
  assert.equal(examples.length, 3);
  for (const { code, heading } of examples) {
    const results = await tab.run(
      async (code) => {
        const results = [];
        await new (async () => {}).constructor("db", "openBooks", "results", code)(
          db,
          recipe.openBooks,
          results,
        );
        return results;
      },
      code.replace(/^(.+); \/\/ → (.+)$/gm, "results.push([$1, $2]);"),
    );
    assert.equal(results.length, code.split("// →").length - 1, heading);
    for (const [actual, expected] of results) assert.deepEqual(actual, expected, heading);
  }
  const { firstBad } = await tab.run(async () => {
    await faults.behindItsBack(store, async (objects) => {
      const key = ["nd", "refunds", "A", "", 1];
      objects.put([(await faults.answer(objects.get(key)))[0], { cents: -3 }], key);
    });
    return recipe.openBooks(db).chain.verify({ till: "A" });
  });
  assert.equal(firstBad, 2);
});

const nif = "89890001K";
const elements = (fields) =>
  Object.entries(fields)
    .map(([name, value]) => `<${name}>${typeof value === "string" ? value : elements(value)}</${name}>`)
    .join("");

/** As much of a record as the linter's rules for hashes and chains read. */
function recordOf({ hash, fields, before }) {
  const { Huella, ...rest } = fields;
  const pairs = Object.entries(rest);
  const previous = before && {
    IDEmisorFactura: nif,
    NumSerieFactura: before.number,
    FechaExpedicionFactura: before.date,
    Huella: before.hash,
  };
  return elements({
    ["IDEmisorFactura" in fields ? "RegistroAlta" : "RegistroAnulacion"]: {
      IDFactura: Object.fromEntries(pairs.slice(0, 3)),
      ...Object.fromEntries(pairs.slice(3)),
      Encadenamiento: previous ? { RegistroAnterior: previous } : { PrimerRegistro: "S" },
      TipoHuella: "01",
      Huella: hash,
    },
  });
}

/** The numbers of the linter's rules for hashes and chains that these links' values break. */
function brokenRules(values) {
  const { program, args, cwd } = ensureVerifactuLint();
  const file = join(scratchDirectory(), "records.xml");
  writeFileSync(file, `<Registros>${values.map(recordOf).join("")}</Registros>`);
  const { stdout, stderr } = spawnSync(program, [...args, "--formato", "json", file], {
    cwd,
    encoding: "utf8",
  });
  assert.ok(stdout, stderr);
  const report = JSON.parse(stdout);
  assert.equal(report.registros_analizados, values.length);
  return report.hallazgos.map(({ regla }) => regla).filter((rule) => /^RRSIF00[1-5]$/.test(rule));
}

browserTest("the VeriFactu recipe's hashes agree with verifactu-lint", async (context) => {
  const tab = await tabWithRecipe(context, "Spain: VeriFactu");
  const { values, verdict } = await tab.run(async (nif) => {
    const { chain, invoices, corrections } = recipe.openVerifactu(db, nif);
    const enqueue = { queue: "tax office", group: "verifactu" };
    const issue = (series, type, taxCents, totalCents) =>
      series.issue({}, { data: { type, taxCents, totalCents }, enqueue });
    Date.now = () => Date.parse("2025-12-31T23:00:05Z");
    await Promise.all([issue(invoices, "F1", 1235, 12345), issue(invoices, "F2", 210, 1210)]);
    Date.now = () => Date.parse("2026-07-01T17:20:30.900Z");
    await issue(corrections, "R1", -5, -29);
    await invoices.void("F2026/00001", { reason: "Issued in error", enqueue });
    await issue(invoices, "F1", 0, 100_000_000);
    const { items } = await db.queue("tax office").list();
    const values = items.map(({ payload }) => (payload.voided ?? payload).link.value);
    return { values, verdict: await chain.verify() };
  }, nif);
  const [winter, summer] = ["2026-01-01T00:00:05+01:00", "2026-07-01T19:20:30+02:00"];
  assert.deepEqual(
    values.map(({ fields }) => Object.values(fields)),
    [
      [nif, "F2026/00001", "01-01-2026", "F1", "12.35", "123.45", "", winter],
      [nif, "F2026/00002", "01-01-2026", "F2", "2.10", "12.10", values[0].hash, winter],
      [nif, "R2026/00001", "01-07-2026", "R1", "-0.05", "-0.29", values[1].hash, summer],
      [nif, "F2026/00001", "01-01-2026", values[2].hash, summer],
      [nif, "F2026/00003", "01-07-2026", "F1", "0.00", "1000000.00", values[3].hash, summer],
    ],
  );
  assert.deepEqual([brokenRules(values), verdict], [[], passed(5)]);

  // The linter does see a wrong amount and a missing record.
  const edited = { ...values[0], fields: { ...values[0].fields, ImporteTotal: "1.00" } };
  assert.deepEqual(brokenRules([edited, values[1], values[3]]), ["RRSIF001", "RRSIF003"]);
});

browserTest("the Portuguese recipe's signatures verify under Node's crypto", async (context) => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const pkcs8 = new Uint8Array(privateKey.export({ type: "pkcs8", format: "der" }));
  const tab = await tabWithRecipe(context, "Portugal");
  const { signatures, verdict } = await tab.run(async (pkcs8) => {
    const { chain, documents } = await recipe.openPortugal(db, pkcs8);
    const issue = (type, series, grossCents) => documents.issue({ type, series }, { data: { grossCents } });
    Date.now = () => Date.parse("2026-01-05T09:08:07Z");
    const first = await issue("FT", "A", 1250);
    await documents.void(first, { reason: "Issued in error" });
    Date.now = () => Date.parse("2026-06-30T23:00:01Z");
    const others = await Promise.all([issue("NC", "A", 5), issue("FT", "B", 100), issue("FT", "A", 120_000)]);
    const signatures = [first, ...others].map(({ link }) => link.value);
    return { signatures, verdict: await chain.verify({ type: "FT", series: "A" }) };
  }, pkcs8);
  const messages = [
    "2026-01-05;2026-01-05T09:08:07;FT A/1;12.50;",
    "2026-07-01;2026-07-01T00:00:01;NC A/1;0.05;",
    "2026-07-01;2026-07-01T00:00:01;FT B/1;1.00;",
    `2026-07-01;2026-07-01T00:00:01;FT A/2;1200.00;${signatures[0]}`,
  ];
  for (const [index, message] of messages.entries()) {
    assert.ok(
      verify("sha1", Buffer.from(message), publicKey, Buffer.from(signatures[index], "base64")),
      message,
    );
  }
  assert.deepEqual(verdict, passed(2));
});
