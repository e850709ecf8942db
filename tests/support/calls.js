// Carries a function call into a page or worker as text, and its outcome back.

/** JSON that also keeps undefined, odd numbers, dates, maps, sets, bytes and errors. Runs on both sides. */
function createCodec() {
  const mapValues = (object, change) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
  function pack(value) {
    if (value === undefined || typeof value === "function") return ["undefined"];
    if (typeof value === "bigint") return ["bigint", String(value)];
    if (typeof value === "number" && !Number.isFinite(value)) return ["number", String(value)];
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return ["array", Array.from(value, pack)];
    if (value instanceof Date) return ["date", pack(value.getTime())];
    if (value instanceof Map) return ["map", pack([...value])];
    if (value instanceof Set) return ["set", pack([...value])];
    if (value instanceof Uint8Array) return ["bytes", [...value]];
    if (!(value instanceof Error)) return mapValues(value, pack);
    const { name, message, code, cause } = value;
    return ["error", pack({ name, message, code, cause })];
  }
  function unpack(packed) {
    if (typeof packed !== "object" || packed === null) return packed;
    if (!Array.isArray(packed)) return mapValues(packed, unpack);
    const [kind, content] = packed;
    return {
      undefined: () => undefined,
      bigint: () => BigInt(content),
      number: () => Number(content),
      array: () => content.map(unpack),
      date: () => new Date(unpack(content)),
      map: () => new Map(unpack(content)),
      set: () => new Set(unpack(content)),
      bytes: () => new Uint8Array(content),
      error: () => Object.assign(new Error(unpack(content.message)), unpack(content)),
    }[kind]();
  }
  return { encode: (value) => JSON.stringify(pack(value)), decode: (json) => unpack(JSON.parse(json)) };
}

const { encode, decode } = createCodec();

/** An expression whose promise gives the encoded outcome of `fn(...args)`, and never rejects. */
export function callExpression(fn, args) {
  return `(${call})(${fn}, (${createCodec})(), ${JSON.stringify(encode(args))})`;
}

/** Runs in the page or worker. */
function call(fn, codec, args) {
  const outcome = (async () => codec.encode({ value: await fn(...codec.decode(args)) }))().catch((error) =>
    codec.encode({ failed: true, error }),
  );
  // Browsers collect a promise that can never settle, and drivers report that as an error.
  globalThis.callsUnderWay ??= new Set();
  callsUnderWay.add(outcome);
  outcome.then(() => callsUnderWay.delete(outcome));
  return outcome;
}

/** The value of an encoded outcome. If the call threw, so does this. */
export function unwrapOutcome(outcome) {
  const { value, failed, error } = decode(outcome);
  if (failed) throw error;
  return value;
}
