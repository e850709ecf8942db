// Records as the wasm gives and takes them.

export type Key = (string | number)[];

/** Counterfoil's own fields, alone or with the app's value. `undefined` deletes the record. */
export type Content = Uint8Array | [body: Uint8Array, value: unknown] | undefined;

/**
 * A flat list in which each key is followed by its content, so that the wasm need not make an array per
 * record.
 */
export type Records = (Key | Content)[];

/** Names a record for a message, as its user knows it. A lost record has no `body`. */
export function describe(key: Key, body?: Uint8Array): string {
  const [kind, name] = key;
  const owner = JSON.stringify(name);
  const last = key.at(-1);
  if (kind === "nd" && body)
    return `The document ${JSON.stringify(leadingText(body))} of the series ${owner}`;
  if (kind === "nd") {
    const keyAndPeriod = key.slice(2, -1).filter((part) => part !== "");
    return `Document ${last} of the series ${owner}${keyAndPeriod.length > 0 ? ` (${keyAndPeriod.join(", ")})` : ""}`;
  }
  if (kind === "no" || kind === "yv")
    return `The earlier data of document ${key.at(-2)} of the series ${owner}`;
  if (kind === "qv") return `A job's input or a schedule's payload in the queue ${owner}`;
  if (kind === "cl") return `Link ${last} of the chain ${owner}`;
  if (String(kind).startsWith("q") && typeof key[2] === "number")
    return `Job ${key[2]} of the queue ${owner}`;
  return `The record ${JSON.stringify(key)}`;
}

/** A document's body begins with its text, behind a length of one or two bytes. */
function leadingText(body: Uint8Array): string {
  const [low = 0, high = 0] = body;
  const [start, length] = low < 0x80 ? [1, low] : [2, low - 0x80 + high * 0x80];
  return new TextDecoder().decode(body.subarray(start, start + length));
}
