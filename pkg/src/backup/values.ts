// The app's values as JSON in devalue's format, with their bytes as attachments.

import { defaultStringifyOperations, stringify, unflatten } from "devalue";
import { tagOf } from "./arguments.js";
import type { Attachment } from "./attachments.js";
import { Assembly, define, Filled, lacksFields, takeApart } from "./special-values.js";

/**
 * The longest text that may be written once and used many times. devalue shares repeated texts, but
 * IndexedDB stores every use, so longer texts are written out each time. Otherwise a small file could
 * expand into a huge value.
 */
const SHARED_TEXT_LENGTH = 64;

/** devalue refuses a field named "__proto__", so that name and its escaped forms get one "_" more. */
const PROTO_NAME = /^_*__proto__$/;
const escapeName = (name: string) => (PROTO_NAME.test(name) ? `_${name}` : name);
const unescapeName = <T>(name: T) =>
  typeof name === "string" && PROTO_NAME.test(name) ? name.slice(1) : name;

/** The least that `value` takes in the JSON, if it is a text or a BigInt too long to share. Otherwise 0. */
function unsharedLength(value: unknown): number {
  const text = typeof value === "bigint" ? value.toString(16) : value;
  return typeof text === "string" && text.length > SHARED_TEXT_LENGTH ? text.length : 0;
}

const writing = {
  operations: {
    identify: (value: unknown) => (unsharedLength(value) > 0 ? Symbol() : value),
    shapeOf(object: object) {
      const shape = defaultStringifyOperations.shapeOf(object);
      if (!("keys" in shape)) throw new TypeError(`it holds a value of type ${tagOf(object)}`);
      return { kind: shape.kind, keys: shape.keys.map(escapeName) };
    },
    get: (object: object, name: string | number) => Reflect.get(object, unescapeName(name)),
  },
};

/** Throws for a value that cannot leave the browser. */
export function encodeValue(value: unknown): { json: string; attachments: Attachment[] } {
  const attachments: Attachment[] = [];
  const attach = (attachment: Attachment) => attachments.push(attachment) - 1;
  let needsFilling = false;
  const reducers = {
    ArrayBuffer: (part: { resizable?: boolean; maxByteLength?: number }) =>
      typeof part === "object" &&
      tagOf(part) === "ArrayBuffer" && [
        attach(part as ArrayBuffer),
        part.resizable ? part.maxByteLength : null,
      ],
    Special(part: unknown) {
      const list = takeApart(part, attach);
      needsFilling ||= list !== undefined && lacksFields(list);
      return list;
    },
  };
  const json = stringify(value, reducers, writing);
  if (!needsFilling) return { json, attachments };
  attachments.length = 0;
  return { json: stringify(new Filled(value as object), reducers, writing), attachments };
}

/** Reads the values of one page. Throws for whatever `encodeValue` cannot have written. */
export class ValueDecoder {
  #textLeft: number;

  constructor(pageTextLength: number) {
    this.#textLeft = pageTextLength;
  }

  decode(flattened: number | unknown[], attachments: (Attachment | undefined)[]): unknown {
    const attached = (index: number, tag: string) => {
      const attachment = attachments[index];
      if (tagOf(attachment) !== tag) throw new TypeError("An attachment is missing, or is used twice.");
      attachments[index] = undefined;
      return attachment;
    };
    const assembly = new Assembly(attached);
    const revivers = {
      ArrayBuffer: ([index, maxByteLength]: [number, number | null]) =>
        withMaxLength(attached(index, "ArrayBuffer") as ArrayBuffer, maxByteLength),
      Special: (list: unknown[]) => assembly.make(list),
    };
    const value = unflatten(flattened, revivers, this.#reading);
    assembly.finish();
    return value;
  }

  readonly #reading = {
    operations: {
      set: (object: Record<string | number, unknown>, escaped: string | number, value: unknown) => {
        const name = unescapeName(escaped);
        if (name === "__proto__") define(object, name, this.#counted(value));
        else object[name] = this.#counted(value);
      },
      addValue: (set: Set<unknown>, value: unknown) => void set.add(this.#counted(value)),
      addEntry: (map: Map<unknown, unknown>, key: unknown, value: unknown) =>
        void map.set(this.#counted(key), this.#counted(value)),
      box: (value: unknown) => Object(this.#counted(value)),
    },
  };

  #counted(value: unknown): unknown {
    this.#textLeft -= unsharedLength(value);
    if (this.#textLeft < 0) throw new RangeError("A long text is used more than once.");
    return value;
  }
}

function withMaxLength(buffer: ArrayBuffer, maxByteLength: number | null): ArrayBuffer {
  if (maxByteLength === null) return buffer;
  const resizable: ArrayBuffer = Reflect.construct(ArrayBuffer, [buffer.byteLength, { maxByteLength }]);
  new Uint8Array(resizable).set(new Uint8Array(buffer));
  return resizable;
}
