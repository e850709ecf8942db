// The server's half of the till, for Node. It keeps uploads in a file; a real one authenticates the
// till, and stores each upload in one transaction, under unique indexes on its key and its receipt.
// It also answers 409 to a repeat that comes while the first try is still being stored.
import { appendFileSync, existsSync, readFileSync, truncateSync } from "node:fs";
import { json } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";

const MAX_BODY_BYTES = 100_000;

/**
 * @typedef {object} Arrival
 * @property {string} uid
 * @property {string} till
 * @property {string} text
 * @property {string} ref
 * @property {boolean} voided
 * @property {number} totalCents
 * @property {{ seq: number, value: string } | null} link
 */

/**
 * @param {string} [file] Without one, uploads last only as long as the process.
 * @returns {import("node:http").RequestListener}
 */
export function createHeadOffice(file) {
  const stored = file ? readArrivals(file) : [];
  /** By Idempotency-Key, in order of arrival. */
  const uploads = new Map(stored.map((upload) => [upload.uid, upload]));
  /** The ref of the sale that each receipt number belongs to. */
  const refs = new Map(stored.map(({ text, ref }) => [text, ref]));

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
    if (!upload) return [400, "Send a receipt or a closing as JSON, with an Idempotency-Key header."];
    if (!isDeepStrictEqual(uploads.get(uid) ?? upload, upload)) {
      return [422, "This Idempotency-Key belongs to another upload."];
    }
    if ((refs.get(upload.text) ?? upload.ref) !== upload.ref) {
      return [422, `${upload.text} belongs to another sale.`];
    }
    // The till never sends it again after a 200, so it must be on disk first.
    if (file && !uploads.has(uid)) appendFileSync(file, `${JSON.stringify(upload)}\n`, { flush: true });
    // A repeat gets the first answer again, and changes nothing.
    refs.set(upload.text, upload.ref);
    uploads.set(uid, upload);
    return [200, { stored: upload.uid }];
  }

  return async (request, response) => {
    const [status, body] = await answer(request).catch((error) => {
      console.error(error);
      return /** @type {const} */ ([500, "The upload was not stored."]);
    });
    const isText = typeof body === "string";
    response.writeHead(status, { "Content-Type": isText ? "text/plain; charset=utf-8" : "application/json" });
    response.end(isText ? body : JSON.stringify(body));
  };
}

/**
 * @param {string} file
 * @returns {Arrival[]}
 */
function readArrivals(file) {
  if (!existsSync(file)) return [];
  // A line that a crash cut short was never confirmed, so its till sends it again.
  truncateSync(file, readFileSync(file).lastIndexOf("\n") + 1);
  return readFileSync(file, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/**
 * @param {string} uid
 * @param {unknown} body A receipt or a closing.
 * @returns {Arrival | null}
 */
function parseUpload(uid, body) {
  const sent = Object(body);
  const { key, voided, data } = sent;
  const isClosing = typeof data?.through === "string";
  const { text, ref } = isClosing ? { text: `Closing ${data.through}`, ref: data.through } : sent;
  const totalCents = isClosing ? (data.totals?.totalCents ?? 0) : data?.totalCents;
  const isComplete = [key?.till, text, ref].every((value) => typeof value === "string");
  if (!uid || !isComplete || !Number.isSafeInteger(totalCents)) return null;
  const { seq, value } = Object((voided || sent).link);
  const link = Number.isSafeInteger(seq) && typeof value === "string" ? { seq, value } : null;
  return { uid, till: key.till, text, ref, voided: Boolean(voided), totalCents, link };
}
