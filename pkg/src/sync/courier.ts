// Carries requests to head office over HTTP, and takes only the answers that prove themselves.

import type { Exchange, Identity } from "../host.js";
import { CounterfoilError } from "../index.js";
import type { NumberRange, RangeRequest } from "../types.js";
import { encodeEvents } from "./events.js";

const PROTOCOL = 1;
const VERDICTS: unknown[] = ["accepted", "stale", "taken"];
const ANSWER_MS = 30_000;
/** 80 kbit/s, a poor mobile connection. */
const SLOWEST_BYTES_PER_MS = 10;
/** The events of one request, in characters. At three bytes a character, they are still within the server's limit. */
const MOST_ROOM = 512 * 1024;

type Outcome =
  { answer: Record<string, unknown> } | { failure: "offline" | "signedOut" | "server"; status?: number };

export class Courier {
  /** Why the server's latest answer did not count, for a message. */
  latestRefusal = "its answers could not be used";
  readonly #url: URL;
  readonly #headers: () => HeadersInit | Promise<HeadersInit> | undefined;
  /** It shrinks for good once a proxy has refused a request as too large. */
  #room = MOST_ROOM;
  /** A wiped store has forgotten its account, and must not register under whoever signs in next. */
  #account: string | null = null;

  /** `options` is the `this` of `headers`. */
  constructor(url: unknown, headers: unknown, options: object) {
    if (headers !== undefined && typeof headers !== "function") {
      throw invalid(
        "options.headers must be a function that gives the headers, so that it can refresh a token.",
      );
    }
    this.#url = readUrl(url);
    this.#headers = () => headers?.call(options);
  }

  async exchange({ events, ...fields }: Exchange, signal: AbortSignal): Promise<object> {
    fields.account ??= this.#account;
    this.#account = fields.account;
    for (;;) {
      const encoded = encodeEvents(events, this.#room);
      const eventsJson = `[${encoded.join(",")}]`;
      const outcome = await this.#post(fields, `,"events":${eventsJson}`, signal);
      if ("answer" in outcome) {
        const { answer } = outcome;
        return VERDICTS.includes(answer.verdict)
          ? { ...answer, eventsSent: encoded.length }
          : { verdict: "server" };
      }
      if (outcome.status !== 413 || encoded.length <= 1) return { verdict: outcome.failure };
      this.#room = eventsJson.length / 2;
    }
  }

  async fetchRange(
    identity: Identity | undefined,
    range: RangeRequest,
    signal: AbortSignal,
  ): Promise<NumberRange> {
    if (!identity) throw new Error("The store has no device number yet.");
    const outcome = await this.#post({ ...identity, range }, "", signal);
    if ("answer" in outcome) return outcome.answer.range as NumberRange;
    throw new Error(
      outcome.failure === "offline" ? "Head office did not answer." : `No range came: ${this.latestRefusal}.`,
    );
  }

  /** `moreFields` is JSON to add to that of `fields`. */
  async #post(fields: object, moreFields: string, signal: AbortSignal): Promise<Outcome> {
    const id = newToken();
    const aborter = new AbortController();
    const abort = (): void => aborter.abort();
    const timer = setTimeout(abort, ANSWER_MS + moreFields.length / SLOWEST_BYTES_PER_MS);
    signal.addEventListener("abort", abort);
    try {
      const headers = await this.#askForHeaders(aborter.signal);
      if (!headers) return { failure: globalThis.navigator?.onLine === false ? "offline" : "signedOut" };
      const json = JSON.stringify({ ...fields, counterfoil: PROTOCOL, id, time: Date.now() });
      const body = `${json.slice(0, -1)}${moreFields}}`;
      const response = await fetch(this.#url, { method: "POST", headers, body, signal: aborter.signal });
      return this.#judge(response, await response.text(), id);
    } catch {
      return { failure: "offline" };
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
    }
  }

  /** Gives nothing if the app's function throws, or never answers. */
  async #askForHeaders(signal: AbortSignal): Promise<Headers | undefined> {
    const aborted = new Promise<never>((_, reject) =>
      signal.addEventListener("abort", () => reject(signal.reason)),
    );
    try {
      const headers = new Headers(await Promise.race([aborted, (async () => this.#headers())()]));
      headers.set("Content-Type", "application/json");
      return headers;
    } catch (error) {
      if (!signal.aborted) console.error(error);
      return undefined;
    }
  }

  #judge({ status }: Response, text: string, id: string): Outcome {
    const answer = status === 200 ? parse(text) : undefined;
    if (answer?.counterfoil === PROTOCOL && answer.answers === id) return { answer };
    const { origin, pathname } = this.#url;
    this.latestRefusal = `${origin}${pathname} answered with ${status === 200 ? "something other than headOffice's answer" : `HTTP ${status}`}`;
    return { failure: status === 401 || status === 403 ? "signedOut" : "server", status };
  }
}

function readUrl(url: unknown): URL {
  try {
    if (url instanceof URL || (typeof url === "string" && url.trim() !== "")) {
      const address = new URL(url, Reflect.get(globalThis, "document")?.baseURI ?? globalThis.location?.href);
      if (["http:", "https:"].includes(address.protocol) && !address.username && !address.password)
        return address;
    }
  } catch {
    // The message below covers an address that does not parse.
  }
  throw invalid('options.url must be the http or https address of head office, such as "/office".');
}

function parse(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function newToken(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function invalid(message: string): CounterfoilError {
  return new CounterfoilError("INVALID_ARGUMENT", message);
}
