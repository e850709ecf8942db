// Makes or upgrades the schema `counterfoil`.

import devices from "../../office-devices.sql";
import documents from "../../office-documents.sql";
import drawn from "../../office-drawn.sql";
import exchange from "../../office-exchange.sql";
import links from "../../office-links.sql";
import accountRanges from "../../office-ranges.sql";
import reading from "../../office-reading.sql";
import restores from "../../office-restores.sql";
import tables from "../../office-tables.sql";
import ranges from "../../ranges.sql";
import { CounterfoilError } from "../error.js";
import type { Transaction } from "./database.js";
import { hash } from "./stored-json.js";

/** Raise this with any change to the schema that an earlier release could not work with. */
const VERSION = 1;
/** The advisory lock under which the schema is loaded. Every release must use the same number. */
const SCHEMA_LOCK = "7165074649429406834";

const FILES = [ranges, tables, restores, devices, accountRanges, drawn, documents, links, reading, exchange];

export async function loadSchema(tx: Transaction): Promise<void> {
  await tx.exec(`SELECT pg_advisory_xact_lock(${SCHEMA_LOCK})`);
  const loaded = await loadedSchema(tx);
  if (loaded && Number(loaded.version) > VERSION) {
    const message = `The schema counterfoil has version ${loaded.version}, and this release knows ${VERSION}.`;
    throw new CounterfoilError("NEWER_FORMAT", `${message} Upgrade the package.`);
  }
  const sql = FILES.join("\n");
  const files = hash(sql);
  if (loaded?.files !== files) {
    await tx.exec(sql);
    await tx.exec(`
      INSERT INTO counterfoil.office (version, files, whereabouts)
      VALUES (${VERSION}, '${files}', counterfoil.whereabouts())
      ON CONFLICT (single) DO UPDATE SET version = excluded.version, files = excluded.files`);
  }
  // Folding needs UTF8 and ICU. A database that lacks them should fail now, and not at its first range.
  await tx.exec(
    "SELECT counterfoil.fold_value('A'), counterfoil.current_office(), counterfoil.commit_durably()",
  );
}

async function loadedSchema(tx: Transaction): Promise<{ version: unknown; files: string } | undefined> {
  const found = await tx.query(
    "SELECT 1 FROM pg_catalog.pg_tables WHERE schemaname = 'counterfoil' AND tablename = 'office'",
  );
  if (found.rows.length === 0) return undefined;
  const { rows } = await tx.query("SELECT version, files FROM counterfoil.office");
  return rows[0] as { version: unknown; files: string } | undefined;
}
