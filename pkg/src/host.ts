// What an entry gives the wasm when it opens a store, and the link by which `counterfoil/sync`, a separate
// bundle, opens one in the default entry's wasm.

import type { Remote } from "./remote.js";
import type { Doc, RangeSource } from "./types.js";

export interface Host {
  /** Throws unless JSON can carry the value to head office. */
  checkSendable?(name: string, value: unknown, mostBytes: number): void;
  office?: Office;
}

/** The package's side of a connected handle, as src/api/sync/methods.rs reads it. */
export interface Office {
  version: unknown;
  deviceField: unknown;
  /** Gives head office's answer with `eventsSent`, or the cause of a failed try as its `verdict`. */
  send(exchange: Exchange, signal: AbortSignal): Promise<object>;
  show(state: Shown): void;
  /** Called when the handle has ended. */
  end(error: unknown): void;
  rangeSource: RangeSource;
}

/** The fields that say which device a request is from. */
export interface Identity {
  account: string | null;
  device: number | null;
  claim: string;
}

/** A request as the wasm makes it. docs/reference/protocol.md has the fields that are only passed on. */
export interface Exchange extends Identity {
  events: LogEvent[];
}

export interface LogEvent {
  seq: number;
  stamp: number;
  version: number;
  kind: string;
  doc?: Doc;
  link?: { data?: unknown; doc?: unknown; value?: unknown; previous: unknown };
}

export interface Shown {
  id: string;
  device?: number;
  /** Absent while the store waits for a number. */
  identity?: Identity;
  unsent: number;
  lastContactAt: Date | null;
  problem: null | "offline" | "signedOut" | "server" | "clock" | "outdated" | "retired";
}

/** Both bundles come from one release, since `counterfoil/sync` imports its own package's default entry. */
export const connectPort: unique symbol = Symbol.for("counterfoil.connect");

/** Opens a store as `open` does with these arguments, and ties it to `office`. */
export type ConnectPort<Store> = (given: unknown[], office: Office) => Promise<[Store, Remote]>;
