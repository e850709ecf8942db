import type { Doc, Key, Link, Page, Paging } from "../types.js";

// The database and Node's request and response are described by what head office uses of them, so that
// these types compile whichever of `pg`, PGlite and Node's types are installed.

/** A `Pool` of the package `pg`. */
export interface PgPool {
  readonly totalCount: number;
  connect(): Promise<unknown>;
}

/** A `PGlite` of the package `@electric-sql/pglite`. */
export interface Pglite {
  exec(sql: string): Promise<unknown>;
  transaction(work: never): Promise<unknown>;
}

/** An `IncomingMessage` of `node:http`, or a request of Express. */
export interface NodeRequest {
  method?: string | undefined;
  url?: string | undefined;
  headers: Record<string, string | string[] | undefined>;
  readonly readableEnded: boolean;
  iterator(options: { destroyOnReturn: boolean }): AsyncIterator<Uint8Array>;
  resume(): unknown;
}

/** A `ServerResponse` of `node:http`, or a response of Express. */
export interface NodeResponse {
  writeHead(status: number, headers: Record<string, string>): unknown;
  end(body: string): unknown;
}

export interface HeadOfficeOptions {
  /**
   * Gives the account that the request may act for, or null. Everything is kept by account, and a store
   * belongs to the account that registered it. Leave the request's body unread.
   */
  authorize(request: Request): string | null | Promise<string | null>;
  /**
   * Runs once for each event, in a device's order, in the transaction that stores it. After a throw or a
   * failed `query`, nothing is stored from that event on, and the device sends it again.
   */
  onEvent?(
    event: OfficeEvent,
    context: { query(sql: string, values?: unknown[]): Promise<{ rows: unknown[] }> },
  ): unknown;
  /** Older versions are told that they are "outdated". What they have sold is still stored. */
  minVersion?: number | undefined;
}

export interface HeadOffice {
  /** The one endpoint, in the Fetch API's terms, so it mounts in Hono, Next.js, Bun and Deno. */
  handle(request: Request): Promise<Response>;
  /** The same for node:http and Express. */
  listener(request: NodeRequest, response: NodeResponse): void;
  /** The account's devices, by number. */
  devices(account: string): Promise<Device[]>;
  /** The account's documents, by date and then by arrival. Each number is listed once. */
  documents(account: string, filter?: DocumentFilter): Promise<Page<OfficeDoc>>;
  /** For a stolen device. It halts at its next contact, and what it still sends is stored and marked. */
  retire(account: string, device: number): Promise<void>;
}

export interface DocumentFilter extends Paging {
  series?: string;
  /** The device that delivered the document. */
  device?: number;
  /** The first day, as "YYYY-MM-DD". */
  from?: string;
  /** The last day, as "YYYY-MM-DD". */
  to?: string;
  /** Lists only the documents that came from a copy, under a number that was already held. */
  doubles?: boolean;
}

/** `device` delivered the document, and `version` of the app wrote it. */
export type OfficeDoc = Doc & { device: number; version: number; receivedAt: Date };

export type OfficeEvent = { account: string; device: number; version: number } & (
  | { kind: "issue" | "void" | "amend" | "erase"; doc: OfficeDoc }
  | { kind: "append" | "seed"; link: Link & { chain: string } }
);

export interface Device {
  device: number;
  lastContactAt: Date;
  version: number;
  /** How far its clock was ahead of the database's at that contact. */
  clockSkewMs: number;
  retired: boolean;
  /** The device that this one was copied or restored from. */
  copyOf: number | null;
  /** Numbers that it has reported drawing and that have not arrived. Gaps that `audit` explains are left out. */
  missing: { series: string; key: Key; period: string | null; from: number; to: number }[];
  /** How many of its documents have a number that another copy had used. */
  doubles: number;
  /** The first link that does not verify, for chains with the default `link`. */
  brokenLink: { chain: string; key: Key; seq: number } | null;
}
