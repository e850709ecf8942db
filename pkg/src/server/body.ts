// Reads a request's body as JSON, within the protocol's limits.

import { Refusal } from "./refusal.js";

const MOST_BYTES = 4 * 1024 * 1024;
const MOST_LEVELS = 110;

const tooLarge = () => new Refusal(413, `A request may have at most ${MOST_BYTES} bytes.`);
export const tooDeep = () => new Refusal(400, `A request may have at most ${MOST_LEVELS} levels of nesting.`);

/** Refuses what the method and the headers already rule out. */
export function checkHeaders({ method, headers }: Request): void {
  if (method !== "POST") throw new Refusal(405, "Use POST.");
  // Another site can post a form with the user's cookie, but not JSON.
  // A browser goes by the last of several types, so a comma is refused too.
  if (!/^application\/json[ \t]*(;[^,]*)?$/i.test(headers.get("content-type") ?? "")) {
    throw new Refusal(415, "Use Content-Type: application/json.");
  }
  if (Number(headers.get("content-length")) > MOST_BYTES) throw tooLarge();
}

export async function readJson(request: Request): Promise<unknown> {
  const reader = request.body?.getReader();
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let [text, bytes] = ["", 0];
  try {
    for (let chunk = await reader?.read(); chunk?.value; chunk = await reader?.read()) {
      bytes += chunk.value.byteLength;
      if (bytes > MOST_BYTES) throw tooLarge();
      text += decoder.decode(chunk.value, { stream: true });
    }
    const body = JSON.parse(text + decoder.decode());
    checkNesting(body, 1);
    return body;
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal(400, "The body is not JSON in UTF-8.");
  } finally {
    // Cancelling would close some servers' connections before the refusal is sent.
    reader?.releaseLock();
  }
}

function checkNesting(value: unknown, level: number): void {
  if (typeof value !== "object" || value === null) return;
  if (level > MOST_LEVELS) throw tooDeep();
  if (Array.isArray(value)) for (const part of value) checkNesting(part, level + 1);
  else for (const name in value) checkNesting((value as Record<string, unknown>)[name], level + 1);
}
