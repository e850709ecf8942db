import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { generateKeyPairSync, verify } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureVerifactuLint } from "../../../scripts/tools/verifactu-lint.js";
import { passed } from "../../support/chains.js";
import { openIn } from "../../support/faults.js";
import { browserTest } from "../../support/index.js";
import { loadRecipe } from "../../support/recipes.js";
import { scratchDirectory } from "../../support/scratch.js";

const page = "docs/guides/fiscal.md";

async function tabWithRecipe({ newTab, server, store }, heading) {
  const tab = await openIn(await newTab(), store);
  await loadRecipe(tab, server, page, heading);
  return tab;
}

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
    const { chain, invoices, corrections, enqueue } = recipe.openVerifactu(db, nif);
    const issue = (series, type, taxCents, totalCents) =>
      series.issue({}, { data: { type, taxCents, totalCents }, enqueue });
    Date.now = () => Date.parse("2025-12-31T23:00:05Z");
    await Promise.all([issue(invoices, "F1", 1235, 12345), issue(invoices, "F2", 210, 1210)]);
    Date.now = () => Date.parse("2026-07-01T17:20:30.900Z");
    await issue(corrections, "R1", -5, -29);
    await invoices.void("F2026/00001", { reason: "Issued in error", enqueue });
    await issue(invoices, "F1", 0, 100_000_000);
    const { items } = await enqueue.queue.list();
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

browserTest("a VeriFactu record is corrected by a second link under the same number", async (context) => {
  const tab = await tabWithRecipe(context, "Spain: VeriFactu");
  const { values, verdict } = await tab.run(async (nif) => {
    const { chain, invoices } = recipe.openVerifactu(db, nif);
    const invoice = await invoices.issue({}, { data: { type: "F1", taxCents: 21, totalCents: 112 } });
    const data = { type: "F1", taxCents: 21, totalCents: 121 };
    const link = await chain.append({}, data, { doc: invoice });
    return { values: [invoice.link.value, link.value], verdict: await chain.verify() };
  }, nif);
  const [first, second] = values;
  assert.deepEqual(
    [second.number, second.fields.ImporteTotal, second.before.hash, second.flags, first.flags],
    [first.number, "1.21", first.hash, { Subsanacion: "S", RechazoPrevio: "N" }, {}],
  );
  assert.deepEqual([brokenRules(values), verdict], [[], passed(2)]);
});

browserTest(
  "a rejected VeriFactu record holds up no later one, and an outage keeps their order",
  async (context) => {
    const tab = await tabWithRecipe(context, "Spain: VeriFactu");
    const seen = await tab.run(async (nif) => {
      const { invoices, enqueue, correct, send, rejected } = recipe.openVerifactu(db, nif);
      const data = { type: "F1", taxCents: 21, totalCents: 121 };
      const issue = () => invoices.issue({}, { data, enqueue });
      const [first, second] = [await issue(), await issue()];
      await invoices.void(second, { reason: "Issued in error", enqueue });
      await correct(first, { ...data, rechazoPrevio: "X" }, "correction 1");
      await correct(first, { ...data, rechazoPrevio: "X" }, "correction 1");
      const [posted, answers] = [[], ["offline", "Incorrecto", "Correcto", "Correcto", "Correcto"]];
      const worker = send(({ number, flags }) => {
        const status = answers[posted.push([number.slice(-1), flags.RechazoPrevio]) - 1];
        if (status === "offline") throw new TypeError("Failed to fetch");
        return { status };
      });
      await enqueue.queue.settled(4);
      await worker.stop();
      const { items } = await rejected.list();
      return {
        posted,
        rejected: items.map(({ payload }) => [payload.record.number === first.text, payload.answer]),
      };
    }, nif);
    assert.deepEqual(seen, {
      posted: [
        ["1", undefined],
        ["1", undefined],
        ["2", undefined],
        ["2", undefined],
        ["1", "X"],
      ],
      rejected: [[true, { status: "Incorrecto" }]],
    });
  },
);

browserTest("each VeriFactu taxpayer of a store has one chain and its own numbers", async (context) => {
  const tab = await tabWithRecipe(context, "Spain: VeriFactu");
  const issued = await tab.run(async (nif) => {
    const issued = [];
    for (const taxpayer of [nif, "B12345674", nif.toLowerCase()]) {
      const { invoices } = recipe.openVerifactu(db, taxpayer);
      const { number, link } = await invoices.issue({}, { data: { type: "F1", taxCents: 0, totalCents: 1 } });
      issued.push([number, link.seq, link.value.fields.IDEmisorFactura]);
    }
    return issued;
  }, nif);
  assert.deepEqual(issued, [
    [1, 1, nif],
    [1, 1, "B12345674"],
    [2, 2, nif],
  ]);
});

function rsaKeys(modulusLength) {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength });
  return { pkcs8: new Uint8Array(privateKey.export({ type: "pkcs8", format: "der" })), publicKey };
}

browserTest("a Portuguese credit note is signed with its total as SAF-T holds it", async (context) => {
  const { pkcs8, publicKey } = rsaKeys(1024);
  const tab = await tabWithRecipe(context, "Portugal");
  const signature = await tab.run(async (pkcs8) => {
    const { documents } = await recipe.openPortugal(db, pkcs8);
    Date.now = () => Date.parse("2026-01-05T09:08:07Z");
    return (await documents.issue({ type: "NC", series: "A" }, { data: { grossCents: -300 } })).link.value;
  }, pkcs8);
  const message = Buffer.from("2026-01-05;2026-01-05T09:08:07;NC A/1;3.00;");
  assert.ok(verify("sha1", message, publicKey, Buffer.from(signature, "base64")));
  assert.equal(signature.length, 172);
});

browserTest("the Portuguese recipe refuses a key whose signatures SAF-T cannot hold", async (context) => {
  const tab = await tabWithRecipe(context, "Portugal");
  const opening = tab.run(async (pkcs8) => void (await recipe.openPortugal(db, pkcs8)), rsaKeys(2048).pkcs8);
  await assert.rejects(opening, /1,024 bits/);
});

browserTest("the Portuguese recipe refuses a series or a total that SAF-T cannot hold", async (context) => {
  const tab = await tabWithRecipe(context, "Portugal");
  const seen = await tab.run(async (pkcs8) => {
    const { documents } = await recipe.openPortugal(db, pkcs8);
    const codes = [];
    for (const [series, grossCents] of [
      ["2026/A", 1],
      ["2026 A", 1],
      ["A^", 1],
      ["A", 0.5],
      ["A", undefined],
    ]) {
      const issuing = documents.issue({ type: "FT", series }, { data: { grossCents } });
      codes.push(
        await issuing.then(
          ({ text }) => text,
          ({ code }) => code,
        ),
      );
    }
    return [codes, await documents.counters()];
  }, rsaKeys(1024).pkcs8);
  assert.deepEqual(seen, [Array(5).fill("INVALID_ARGUMENT"), []]);
});

browserTest("the Portuguese recipe asks a person about a clock that is ten minutes back", async (context) => {
  const tab = await tabWithRecipe(context, "Portugal");
  const seen = await tab.run(async (pkcs8) => {
    const answers = [false, true, false];
    const { issue, verify } = await recipe.openPortugal(db, pkcs8, () => answers.shift());
    const outcomes = [];
    for (const time of ["12:00", "11:50", "11:50", "11:51", "11:41"]) {
      Date.now = () => Date.parse(`2026-01-05T${time}:00Z`);
      const issuing = issue({ type: "FT", series: "A" }, { data: { grossCents: 100 } });
      outcomes.push(
        await issuing.then(
          ({ text }) => text,
          ({ code }) => code,
        ),
      );
    }
    return { outcomes, answers, verdict: await verify() };
  }, rsaKeys(1024).pkcs8);
  assert.deepEqual(seen, {
    outcomes: ["FT A/1", "DATE_SUSPECT", "FT A/2", "FT A/3", "DATE_SUSPECT"],
    answers: [],
    verdict: passed(3),
  });
});

browserTest("the Portuguese recipe's signatures verify under Node's crypto", async (context) => {
  const { pkcs8, publicKey } = rsaKeys(1024);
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
