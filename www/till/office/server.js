// The server's half of the till, for Node: `headOffice`, and two routes for head office's page.
import { json } from "node:stream/consumers";
import { headOffice } from "counterfoil/server";

const ROWS_SHOWN = 5;

/** @typedef {Awaited<ReturnType<typeof readTills>>[number]} TillReport */

/**
 * @param {import("@electric-sql/pglite").PGlite} database
 * @param {string} [account] Whose tills these are. Tests share a database by giving each its own.
 * @returns {Promise<import("node:http").RequestListener>}
 */
export async function createHeadOffice(database, account = "demo") {
  // THIS LETS EVERYONE IN, which is safe only because the demo listens on loopback. A real server checks
  // the request's cookie or token here and in the two routes below, and gives null for a stranger.
  const office = await headOffice(database, { authorize: () => account });

  /**
   * @param {import("node:http").IncomingMessage} request
   * @returns {Promise<[status: number, body: unknown]>}
   */
  async function answer(request) {
    const route = `${request.method} ${request.url}`;
    if (route === "GET /till/api/tills") return [200, await readTills(office, account)];
    // The till of release 0.2 asks this from its cached page, in the seconds before that is replaced.
    if (route.startsWith("GET /till/api/receipts?")) return [200, []];
    if (route !== "POST /till/api/retire") return [404, "There is no such route."];
    // Another site can post a form here, but not JSON.
    if (request.headers["content-type"] !== "application/json") return [415, "Send JSON."];
    const device = await json(request).catch(() => null);
    const till = (await office.devices(account)).find((known) => known.device === device);
    if (!till) return [404, "There is no such till."];
    await office.retire(account, till.device);
    return [200, "Retired."];
  }

  return async (request, response) => {
    if (request.url === "/till/api/exchange") return office.listener(request, response);
    const [status, body] = await answer(request).catch((error) => {
      console.error(error);
      return /** @type {const} */ ([500, "The database failed."]);
    });
    response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(body));
  };
}

/**
 * @param {import("counterfoil/server").HeadOffice} office
 * @param {string} account
 */
async function readTills(office, account) {
  const reports = (await office.devices(account)).map(async (till) => {
    /** @param {{ series: string } | { doubles: true }} filter */
    const latest = async (filter) =>
      (await office.documents(account, { ...filter, device: till.device, reverse: true, limit: ROWS_SHOWN }))
        .items;
    return {
      ...till,
      receipts: await latest({ series: "receipts" }),
      closings: await latest({ series: "closings" }),
      doubled: till.doubles > 0 ? await latest({ doubles: true }) : [],
    };
  });
  return Promise.all(reports);
}
