// `devices`, `documents` and `retire`.

import { CounterfoilError } from "../error.js";
import type { Page } from "../types.js";
import { check, checkAccount, checkDevice, checkOptions } from "./arguments.js";
import { call, type Database } from "./database.js";
import { dayNumber } from "./days.js";
import type { Place } from "./messages.js";
import { type ListedDocument, reviveDocument } from "./revive.js";
import { toStored } from "./stored-json.js";
import type { Device, DocumentFilter, OfficeDoc } from "./types.js";

const MOST_ITEMS = 10_000;
/** Unpacks the text in `$1`, which travels as JSON like every other value. */
const ACCOUNT = "$1::jsonb #>> '{}'";

type ListedDevice = Omit<Device, "lastContactAt" | "missing"> & {
  lastContactAt: number;
  missing: { place: Place; from: number; to: number }[];
};

export async function devices(database: Database, account: string): Promise<Device[]> {
  checkAccount(account);
  const listed = await call<ListedDevice>(database, `list_devices(${ACCOUNT})`, [toStored(account)]);
  return listed.map((device) => ({
    ...device,
    lastContactAt: new Date(device.lastContactAt),
    missing: device.missing.map(({ place, from, to }) => ({ ...place, from, to })),
  }));
}

export async function documents(
  database: Database,
  account: string,
  filter: DocumentFilter = {},
): Promise<Page<OfficeDoc>> {
  checkAccount(account);
  checkOptions("filter", filter, ["series", "device", "from", "to", "doubles", "limit", "after", "reverse"]);
  const { series, device, doubles = false, reverse = false, limit = 100 } = filter;
  check(series === undefined || typeof series === "string", "series must be a text.");
  if (device !== undefined) checkDevice(device);
  check(
    typeof doubles === "boolean" && typeof reverse === "boolean",
    "doubles and reverse must be true or false.",
  );
  check(
    Number.isInteger(limit) && limit >= 1 && limit <= MOST_ITEMS,
    `limit must be from 1 to ${MOST_ITEMS}.`,
  );
  const [from, to, after] = [
    readDay("from", filter.from),
    readDay("to", filter.to),
    readCursor(filter.after),
  ];

  // One more than the page holds shows whether another page follows.
  const query = toStored({ account, series, device, from, to, doubles, reverse, after, limit: limit + 1 });
  const listed = await call<ListedDocument>(database, "list_documents($1::jsonb)", [query]);
  const last = listed[limit - 1];
  return {
    items: listed.slice(0, limit).map(reviveDocument),
    next: listed.length > limit ? `${last.day}.${last.id}` : null,
  };
}

function readDay(name: string, date: unknown): number | undefined {
  const day = dayNumber(date);
  check(date === undefined || day !== undefined, `${name} must be a day, such as "2026-03-31".`);
  return day;
}

function readCursor(after: unknown): { day: string; id: string } | undefined {
  if (after === undefined) return undefined;
  const parts = typeof after === "string" && /^(-?\d{1,9})\.(\d{1,18})$/.exec(after);
  check(parts, "after must be the next of an earlier page.");
  return { day: parts[1], id: parts[2] };
}

export async function retire(database: Database, account: string, device: number): Promise<void> {
  checkAccount(account);
  checkDevice(device);
  const values = [toStored(account), String(device)];
  const [found] = await call<boolean>(database, `retire(${ACCOUNT}, $2::bigint)`, values);
  if (!found) throw new CounterfoilError("NOT_FOUND", `The account has no device ${device}.`);
}
