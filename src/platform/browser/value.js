// Functions that walk through users' values. They are written in JavaScript because a walk from Rust
// would call into JavaScript several times for each part of the value.

/** Such as "[object Map]", whichever realm the object is from. @param {unknown} value */
const tagOf = (value) => Object.prototype.toString.call(value);

/** What a structured clone of `object` would hold. @param {any} object @returns {unknown[]} */
function partsOf(object) {
  if (ArrayBuffer.isView(object)) return [];
  switch (tagOf(object)) {
    case "[object Map]":
      return [...object].flat();
    case "[object Set]":
      return [...object];
    case "[object Error]":
      return [object.cause, object.errors];
    default:
      return Object.values(object);
  }
}

/**
 * Whether objects nest more than `limit` deep. Like a structured clone, it enters each object only
 * where it first meets it, so cycles and shared parts add nothing.
 * @param {unknown} value @param {number} limit
 */
export function isDeeperThan(value, limit) {
  const entered = new Set();
  const pending = [value];
  const depths = [1];
  while (pending.length > 0) {
    const object = pending.pop();
    const depth = /** @type {number} */ (depths.pop());
    if (entered.has(object)) continue;
    if (depth > limit) return true;
    entered.add(object);
    for (const part of partsOf(object).reverse()) {
      if (typeof part !== "object" || part === null) continue;
      pending.push(part);
      depths.push(depth + 1);
    }
  }
  return false;
}

/**
 * Text for a message, right in its first `length` characters. It reads no more of `value` than
 * those need, however large the value is.
 * @param {unknown} value @param {number} length @returns {string}
 */
export function sketch(value, length) {
  if (ArrayBuffer.isView(value)) return tagOf(value);
  if (typeof value !== "string" && typeof value !== "object") return String(value);
  let partsLeft = length;
  const json = JSON.stringify(value, (_, part) => {
    if (partsLeft-- < 0) return undefined;
    if (typeof part === "string" || Array.isArray(part)) return part.slice(0, length);
    if (typeof part === "bigint") return `${part}n`;
    return ArrayBuffer.isView(part) ? tagOf(part) : part;
  });
  // JSON says too little of a Map, an invalid Date and their like.
  return json === undefined || json === "{}" || json === "null" ? String(value) : json;
}

/** Whether it is an object such as `{}` makes in this realm. @param {unknown} value */
export function isLiteral(value) {
  return Object.getPrototypeOf(value) === Object.prototype;
}

/** Every object that `root` holds, and `root` itself. @param {object} root @returns {any[]} */
function objectsOf(root) {
  const objects = new Set([root]);
  for (const object of objects) {
    for (const part of partsOf(object)) if (typeof part === "object" && part !== null) objects.add(part);
  }
  return [...objects];
}

/** @param {unknown} value */
export function holdsBlob(value) {
  return objectsOf([value]).some((object) => object instanceof Blob);
}

/** A copy whose Blobs and Files have their bytes in memory. @param {unknown} value */
export async function withFreshBlobs(value) {
  const root = structuredClone([value]);
  const objects = objectsOf(root);
  const copies = new Map();
  for (const blob of objects.filter((object) => object instanceof Blob)) {
    const bytes = [await blob.arrayBuffer()];
    copies.set(blob, blob instanceof File ? new File(bytes, blob.name, blob) : new Blob(bytes, blob));
  }
  const fresh = (/** @type {unknown} */ part) => copies.get(part) ?? part;
  for (const object of objects) {
    if (object instanceof Map || object instanceof Set) {
      const entries = [...object.entries()];
      object.clear();
      for (const [key, part] of entries) {
        if (object instanceof Map) object.set(fresh(key), fresh(part));
        else object.add(fresh(part));
      }
    } else if (!ArrayBuffer.isView(object)) {
      for (const name of Object.getOwnPropertyNames(object)) {
        if (copies.has(object[name])) Reflect.set(object, name, fresh(object[name]));
      }
    }
  }
  return root[0];
}
