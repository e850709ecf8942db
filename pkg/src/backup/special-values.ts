// Takes apart, and rebuilds, the kinds of object that IndexedDB can store but the devalue library
// cannot.

import { tagOf } from "./arguments.js";
import type { Attachment } from "./attachments.js";

// biome-ignore lint/suspicious/noExplicitAny: each kind knows its own object and parts
type Any = any;

interface Kind {
  /** `attach` gives the index that `attached` takes. */
  parts(value: Any, attach: (attachment: Attachment) => number): unknown[];
  make(parts: Any[], attached: (index: number, tag: string) => Any): object;
  /** The fields that may hold any value. They are written apart from `parts`: see `Filled`. */
  fields?(value: Any): Field[];
  /** Adds the parts that may lead back to the object itself, once the whole value has been read. */
  fill?(made: Any, parts: Any[]): void;
}

type Field = [name: string, value: unknown];

/**
 * A value, with the fields of its errors and arrays listed beside it and not inside them. Nested in
 * their owners, such fields would use several stack frames per level, and a deep value would overflow
 * the stack.
 */
export class Filled {
  readonly [Symbol.toStringTag] = "Filled";
  readonly value: unknown;
  readonly owners: [owner: object, fields: Field[]][] = [];

  constructor(value: object) {
    this.value = value;
    // The set grows as it is walked.
    const objects = new Set([value]);
    for (const object of objects) {
      const name = kindNameOf(object);
      const fields = name === undefined ? undefined : kindOf(name).fields?.(object);
      if (fields) this.owners.push([object, fields]);
      for (const part of fields?.map(([, field]) => field) ?? contentsOf(object)) {
        if (typeof part === "object" && part !== null) objects.add(part);
      }
    }
  }
}

const errorClasses = [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

function geometry(name: string, from: string): Kind {
  return {
    parts: (value) => [value.toJSON()],
    make: ([fields]) => Reflect.get(globalThis, name)[from](fields),
  };
}

const kinds: Record<string, Kind> = {
  Blob: {
    parts: (blob, attach) => [attach(blob), blob.type],
    make: ([index, type], attached) => new Blob([attached(index, "Blob")], { type }),
  },
  File: {
    parts: (file, attach) => [attach(file), file.type, file.name, file.lastModified],
    make: ([index, type, name, lastModified], attached) =>
      new File([attached(index, "Blob")], name, { type, lastModified }),
  },
  FileList: {
    parts: (files) => [[...files]],
    make([files]) {
      const transfer = new DataTransfer();
      for (const file of files) transfer.items.add(file);
      return transfer.files;
    },
  },
  CryptoKey: {
    parts(key, attach) {
      if (!key.extractable) throw new TypeError("it holds a CryptoKey that is not extractable");
      return [attach(key)];
    },
    make: ([index], attached) => attached(index, "CryptoKey"),
  },
  Error: {
    parts: (error) => [error.name, []],
    fields: (error) =>
      ["message", "stack", "cause", "errors"]
        .filter((name) => name === "stack" || Object.hasOwn(error, name))
        .map((name) => [name, error[name]]),
    make: ([name]) =>
      name === "AggregateError"
        ? new AggregateError([])
        : new (errorClasses.find((known) => known.name === name) ?? Error)(),
    fill: (error, [, fields]) => defineAll(error, fields),
  },
  DOMException: {
    parts: ({ message, name }) => [message, name],
    make: ([message, name]) => new DOMException(message, name),
  },
  QuotaExceededError: {
    parts: ({ message, quota, requested }) => [message, quota, requested],
    make([message, quota, requested]) {
      // Older browsers know it only as a name of DOMException.
      const Own = Reflect.get(globalThis, "QuotaExceededError");
      if (!Own) return new DOMException(message, "QuotaExceededError");
      return new Own(message, { quota: quota ?? undefined, requested: requested ?? undefined });
    },
  },
  Filled: {
    parts: ({ value, owners }) => [value, owners],
    make: ([value]) => value,
    fill(_, [, owners]) {
      for (const [owner, fields] of owners) defineAll(owner, fields);
    },
  },
  /** Only an array with fields beside its items, such as the result of a regular expression. */
  Array: {
    parts: (array) => [array.length, []],
    fields: (array) => Object.entries(array),
    // Setting the highest possible index first makes the array sparse, so that setting its length
    // allocates no memory.
    make: ([length]) => Object.assign(Object.assign([], { [2 ** 32 - 2]: 0 }), { length }),
    fill: (array, [, entries]) => defineAll(array, entries),
  },
  ImageData: {
    parts: ({ data, width, height, colorSpace }) => [data, width, height, colorSpace],
    make([data, width, height, colorSpace]) {
      if (!ArrayBuffer.isView(data)) throw new TypeError("An ImageData has no pixels.");
      const pixelFormat = tagOf(data) === "Float16Array" ? "rgba-float16" : undefined;
      return new ImageData(data as Any, width, height, { colorSpace, pixelFormat } as Any);
    },
  },
  DOMPoint: geometry("DOMPoint", "fromPoint"),
  DOMPointReadOnly: geometry("DOMPointReadOnly", "fromPoint"),
  DOMRect: geometry("DOMRect", "fromRect"),
  DOMRectReadOnly: geometry("DOMRectReadOnly", "fromRect"),
  DOMMatrix: geometry("DOMMatrix", "fromMatrix"),
  DOMMatrixReadOnly: geometry("DOMMatrixReadOnly", "fromMatrix"),
  DOMQuad: {
    parts: ({ p1, p2, p3, p4 }) => [p1, p2, p3, p4],
    make: (corners) => new DOMQuad(...corners),
  },
};

/** The kind's name and then the parts, or nothing for what devalue writes by itself. */
export function takeApart(value: unknown, attach: (attachment: Attachment) => number): unknown[] | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  const name = kindNameOf(value);
  return name === undefined ? undefined : [name, ...kindOf(name).parts(value, attach)];
}

/**
 * Whether this list from `takeApart` leaves out its object's fields, so that the value must be wrapped
 * in `Filled`.
 */
export function lacksFields([name]: unknown[]): boolean {
  return kindOf(name).fields !== undefined;
}

function kindNameOf(object: object): string | undefined {
  const tag = tagOf(object);
  if (Object.hasOwn(kinds, tag)) return tag === "Array" && !hasFields(object as unknown[]) ? undefined : tag;
  // Browsers keep adding classes of DOMException. One that is not listed keeps its name and message.
  return object instanceof DOMException ? "DOMException" : undefined;
}

function contentsOf(object: object): unknown[] {
  if (ArrayBuffer.isView(object)) return [];
  const tag = tagOf(object);
  if (tag === "Map") return [...(object as Map<unknown, unknown>)].flat();
  return tag === "Set" ? [...(object as Set<unknown>)] : Object.values(object);
}

/** Puts one value's special objects together again. */
export class Assembly {
  readonly #attached: (index: number, tag: string) => unknown;
  readonly #made = new Map<unknown[], object>();

  constructor(attached: (index: number, tag: string) => unknown) {
    this.#attached = attached;
  }

  /**
   * Makes each list's object only once. In a cycle, devalue asks twice for the same list, the first time
   * before it has read all of it.
   */
  make(list: unknown[]): object {
    const made = this.#made.get(list) ?? kindOf(list[0]).make(list.slice(1), this.#attached);
    this.#made.set(list, made);
    return made;
  }

  finish(): void {
    for (const [list, made] of this.#made) kindOf(list[0]).fill?.(made, list.slice(1));
  }
}

/** Sets an own property. Unlike an assignment, this also works for the name "__proto__". */
export function define(object: object, name: PropertyKey, value: unknown): void {
  Object.defineProperty(object, name, { value, enumerable: true, writable: true, configurable: true });
}

function defineAll(object: object, entries: [string, unknown][]): void {
  for (const [name, value] of entries) define(object, name, value);
}

function kindOf(tag: unknown): Kind {
  if (typeof tag !== "string" || !Object.hasOwn(kinds, tag))
    throw new TypeError("A value is of no known kind.");
  return kinds[tag] as Kind;
}

/**
 * Whether the array has named fields. Indices come first among its keys, so only the last key is
 * checked.
 */
function hasFields(array: unknown[]): boolean {
  const last = Object.keys(array).at(-1);
  return last !== undefined && !(last === String(Number(last) >>> 0) && Number(last) < array.length);
}
