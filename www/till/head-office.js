// The server's half of the till, for Node. It keeps uploads in memory; a real one authenticates the
// till, and stores each upload in one transaction, under unique indexes on its key and its receipt.
// It also answers 409 to a repeat that comes while the first try is still being stored.
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";

const MAX_BODY_BYTES = 100_000;

/** @typedef {{ uid: string, till: string, text: string, ref: string, voided: boolean, totalCents: number }} Upload */

/** @returns {import("node:http").RequestListener} */
export function createHeadOffice() {
  /** @type {Map<string, Upload>} By Idempotency-Key, in order of arrival. */
  const uploads = new Map();
  /** @type {Map<string, string>} The ref of the sale that each receipt number belongs to. */
  const refs = new Map();

  /**
   * @param {import("node:http").IncomingMessage} request
   * @returns {Promise<[status: number, body: object | string]>}
   */
  async function answer(request) {
    if (request.method === "GET") {
      const till = new URLSearchParams(request.url?.split("?")[1]).get("till");
      return [200, [...uploads.values()].filter((upload) => upload.till === till)];
    }
    if (request.method !== "POST") return [405, "Use GET or POST."];
    if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) {
      return [413, `Send a Content-Length of at most ${MAX_BODY_BYTES}.`];
    }

    // A till that has not loaded its update yet may still send the key without quotes.
    const uid = String(request.headers["idempotency-key"] ?? "").replace(/^"(.*)"$/, "$1");
    const upload = parseUpload(uid, await json(request).catch(() => null));
    if (!upload) return [400, "Send a receipt as JSON, with an Idempotency-Key header."];
    if (!isDeepStrictEqual(uploads.get(uid) ?? upload, upload)) {
      return [422, "This Idempotency-Key belongs to another upload."];
    }
    if ((refs.get(upload.text) ?? upload.ref) !== upload.ref) {
      return [422, `${upload.text} belongs to another sale.`];
    }
    // A repeat gets the first answer again, and changes nothing.
    refs.set(upload.text, upload.ref);
    uploads.set(uid, upload);
    return [200, { stored: upload.uid }];
  }

  return async (request, response) => {
    const [status, body] = await answer(request);
    const isText = typeof body === "string";
    response.writeHead(status, { "Content-Type": isText ? "text/plain; charset=utf-8" : "application/json" });
    response.end(isText ? body : JSON.stringify(body));
  };
}

/**
 * @param {string} uid
 * @param {unknown} body
 * @returns {Upload | null}
 */
function parseUpload(uid, body) {
  const { key, text, ref, voided, data } = Object(body);
  const isComplete = [key?.till, text, ref].every((value) => typeof value === "string");
  if (!uid || !isComplete || !Number.isSafeInteger(data?.totalCents)) return null;
  return { uid, till: key.till, text, ref, voided: Boolean(voided), totalCents: data.totalCents };
}
