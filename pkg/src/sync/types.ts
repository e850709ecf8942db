import type { Live } from "../types/unexported.js";
import type { Counterfoil, OpenOptions } from "../types.js";

export interface ConnectOptions<DeviceField extends string = string> extends Omit<OpenOptions, "onCreate"> {
  /** Where `headOffice` is mounted. */
  url: string | URL;
  /** Asked for each request, so it can refresh a token. */
  headers?(): HeadersInit | Promise<HeadersInit>;
  /** The app's own version. Each document reaches the server with the one that wrote it. Default 1. */
  version?: number;
  /** The key field that holds the device's number. Default "device". */
  deviceField?: DeviceField;
}

/** An open store that is tied to a head office. */
export interface Connected<DeviceField extends string = "device"> extends Counterfoil<DeviceField> {
  /** The number that head office gave this store. It changes after a wipe, a restore, a rollback or a clone. */
  readonly device: number;
  readonly sync: Live<SyncState> & {
    /** Exchanges at once, and resolves when all is sent or a try has failed. For a button, a sign-in or a service worker. */
    now(): Promise<SyncState>;
  };
}

export interface SyncState {
  /** The events that head office does not have yet. */
  unsent: number;
  lastContactAt: Date | null;
  problem: null | "offline" | "signedOut" | "server" | "clock" | "outdated" | "retired";
}
