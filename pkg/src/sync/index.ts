// counterfoil/sync: a store whose ledger goes to a head office.

import { type ConnectPort, connectPort, type Office } from "../host.js";
import { CounterfoilError, open } from "../index.js";
import type { Loose } from "../types/unexported.js";
import type { Counterfoil } from "../types.js";
import { Courier } from "./courier.js";
import { Status } from "./status.js";
import type { Connected, ConnectOptions, SyncState } from "./types.js";

export type { Connected, SyncState } from "./types.js";

/** A device may go offline with half of a range left, which must last it through a long outage. */
const RANGE_SIZE = 1_000;
/** One `destroy` can interrupt a call twice, since it empties the store and then deletes it. */
const MOST_INTERRUPTIONS = 2;

const causes: Record<string, string> = {
  offline: "no answer came. Check the network, the url and, for another origin, CORS",
  signedOut: "the server refused the sign-in",
};

/**
 * Opens a store that is tied to a server. A new store needs the server once, to get its device number, and
 * rejects with UNREGISTERED until it has one. Later, this waits under a second for head office, so that
 * a copied store finds out before it sells. A sale waits only in a store that needs a new number.
 */
export function connect<const DeviceField extends string = "device">(
  name: string,
  options: Loose<ConnectOptions<DeviceField>> & Pick<ConnectOptions, "url">,
): Promise<Connected<DeviceField>>;
export async function connect<DeviceField extends string>(
  name: string,
  options: Loose<ConnectOptions<DeviceField>> & Pick<ConnectOptions, "url">,
  ...extra: unknown[]
): Promise<Connected<DeviceField>> {
  const { url, headers, version, deviceField, ...openOptions } = options ?? {};
  if (Reflect.get(openOptions, "onCreate") !== undefined) {
    throw new CounterfoilError(
      "INVALID_ARGUMENT",
      "connect takes no onCreate, since it registers the store itself.",
    );
  }
  const courier = new Courier(url, headers, options);
  const status = new Status();
  const office: Office = {
    version: version ?? 1,
    deviceField: deviceField ?? "device",
    send: (exchange, signal) => courier.exchange(exchange, signal),
    show: (state) => status.show(state),
    end: (error) => status.end(error),
    rangeSource: {
      size: RANGE_SIZE,
      async fetch(request, { signal }) {
        if (!status.latest?.identity) await now();
        return courier.fetchRange(status.latest?.identity, request, signal);
      },
    },
  };
  const openConnected = Reflect.get(open, connectPort) as ConnectPort<Counterfoil>;
  const [db, remote] = await openConnected([name, openOptions, ...extra], office);

  async function now(): Promise<SyncState> {
    for (let interruptions = 0; ; interruptions++) {
      const sent = remote.call("sync.now", []);
      const isInterrupted = remote.watchTarget();
      try {
        await sent;
        return status.state;
      } catch (error) {
        // The handle goes on after a wipe or a crash, so the wish goes to its successor.
        if (!isInterrupted() || interruptions === MOST_INTERRUPTIONS) throw error;
      }
    }
  }

  try {
    await remote.call("sync.enter", []);
    if (status.device === undefined) {
      const cause = causes[status.state.problem ?? ""] ?? courier.latestRefusal;
      throw new CounterfoilError(
        "UNREGISTERED",
        `A new store needs head office once, for its device number, but ${cause}.`,
      );
    }
  } catch (error) {
    await db.close();
    throw error;
  }
  remote.follow({ end: (error) => status.end(error) });
  return Object.defineProperties(db, {
    id: { get: () => status.latest?.id },
    device: { get: () => status.device },
    sync: { value: { ...status.live, now } },
  }) as unknown as Connected<DeviceField>;
}
