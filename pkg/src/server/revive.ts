// Gives documents and links their Dates back. Times inside `data` stay texts, since JSON does not mark them.

import type { Link } from "../types.js";
import { isIsoTime } from "./days.js";
import type { SentDoc, SentLink } from "./messages.js";
import type { OfficeDoc } from "./types.js";

/** What the SQL's `listed_document` gives. */
export interface ListedDocument {
  doc: SentDoc;
  device: number;
  version: number;
  receivedAt: number;
  day: number;
  id: string;
}

function reviveTime(owner: unknown, field: string): void {
  const fields = Object(owner);
  if (isIsoTime(fields[field])) fields[field] = new Date(fields[field]);
}

export function reviveDocument({ doc, device, version, receivedAt }: ListedDocument): OfficeDoc {
  reviveTime(doc, "issuedAt");
  for (const part of [doc.link, doc.voided, Object(doc.voided).link, doc.amended, doc.erased]) {
    reviveTime(part, "at");
  }
  return {
    ...doc,
    data: doc.data,
    device,
    version,
    receivedAt: new Date(receivedAt),
  } as unknown as OfficeDoc;
}

export function reviveLink({ previous: _, default: __, ...sent }: SentLink): Link & { chain: string } {
  const link = { ...sent, doc: sent.doc ?? null };
  reviveTime(link, "at");
  reviveTime(link.doc, "issuedAt");
  return link as unknown as Link & { chain: string };
}
