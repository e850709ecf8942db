// Whether a value means the same after a trip through JSON.

import { CounterfoilError } from "./error.js";

interface Rules {
  /** Whether the value must also survive PostgreSQL's jsonb, and a language with no large floats. */
  isForJsonb: boolean;
  mostValues: number;
  mostCharacters: number;
  mostDepth: number;
  /** Ends the message of a refusal. */
  advice: string;
  /** The message past `mostValues` or `mostCharacters`. */
  tooLarge: string;
}

/**
 * A part that is shared counts each time, since JSON repeats it. Without a bound, a few dozen arrays that
 * each hold the next twice would hold the store for ever.
 */
const MOST_HASHED_VALUES = 1_000_000;
const MOST_HASHED_CHARACTERS = 50_000_000;
/** The server refuses a request that nests much deeper. */
const MOST_SENT_DEPTH = 100;
/** The most that JSON in UTF-8 takes for one character of a text, and for a number or a Date with its comma. */
const WORST_CHARACTER_BYTES = 6;
const WORST_VALUE_BYTES = 36;

/** With the flag `u`, a surrogate matches only where it stands alone. */
const UNSTORABLE_CHARACTER = /[\0\p{Surrogate}]/u;

/** Throws unless the default `link` can hash `fields`, so that the hash can be made again from jsonb. */
export function checkKeptByJson(fields: object): void {
  walk(fields, {
    isForJsonb: true,
    mostValues: MOST_HASHED_VALUES,
    mostCharacters: MOST_HASHED_CHARACTERS,
    mostDepth: Number.POSITIVE_INFINITY,
    advice: "which JSON or jsonb would lose or change. The default link takes only plain data.",
    tooLarge: `The default link takes at most ${MOST_HASHED_VALUES} values and ${MOST_HASHED_CHARACTERS} characters.`,
  });
}

/** Throws unless a connected store can send `value`, which the message calls `name`. */
export function checkSendable(name: string, value: unknown, mostBytes: number): void {
  if (value === undefined) return;
  const tooLarge = `${name} takes more than ${mostBytes} bytes as JSON, which is the most that head office takes.`;
  const { values, characters } = walk(
    { [name]: value },
    {
      isForJsonb: false,
      mostValues: mostBytes,
      mostCharacters: mostBytes + name.length,
      mostDepth: MOST_SENT_DEPTH,
      advice: "which JSON would lose or change. A store with a head office takes only plain data.",
      tooLarge,
    },
  );
  const mayBeTooLarge = characters * WORST_CHARACTER_BYTES + values * WORST_VALUE_BYTES > mostBytes;
  if (mayBeTooLarge && new TextEncoder().encode(JSON.stringify(value)).length > mostBytes) {
    throw new CounterfoilError("LIMIT_EXCEEDED", tooLarge);
  }
}

/**
 * Throws for the first part of `fields` that would be lost or changed, and names it. A valid Date passes, as
 * its ISO text, and so does a field that is undefined, as one that is absent. `fields` must hold no getter.
 */
function walk(fields: object, rules: Rules): { values: number; characters: number } {
  const path: (string | number)[] = [];
  const open = new Set<object>();
  const largestNumber = rules.isForJsonb ? Number.MAX_SAFE_INTEGER : Number.MAX_VALUE;
  let [values, characters] = [0, 0];

  function refuse(what: string): never {
    const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step.slice(0, 40)}`));
    throw new CounterfoilError(
      "INVALID_ARGUMENT",
      `${steps.slice(0, 20).join("").slice(1)} is ${what}, ${rules.advice}`,
    );
  }

  function visitText(text: string): void {
    characters += text.length;
    if (rules.isForJsonb && UNSTORABLE_CHARACTER.test(text)) refuse("text with a NUL or a lone surrogate");
  }

  function visit(value: unknown): void {
    if (typeof value === "string") visitText(value);
    else if (typeof value === "number") {
      if (!(Math.abs(value) <= largestNumber)) refuse(`the number ${value}`);
    } else if (typeof value === "object") {
      if (value !== null) visitObject(value);
    } else if (typeof value !== "boolean") refuse(value === undefined ? "undefined" : `a ${typeof value}`);
    if (++values > rules.mostValues || characters > rules.mostCharacters) {
      throw new CounterfoilError("LIMIT_EXCEEDED", rules.tooLarge);
    }
  }

  function visitPart(step: string | number, part: unknown): void {
    path.push(step);
    if (typeof step === "string") visitText(step);
    visit(part);
    path.pop();
  }

  function visitObject(object: object): void {
    if (open.has(object)) refuse("a cycle");
    if (path.length > rules.mostDepth) {
      throw new CounterfoilError("LIMIT_EXCEEDED", `${path[0]} is nested more than ${rules.mostDepth} deep.`);
    }
    open.add(object);
    const kind = Object.prototype.toString.call(object).slice("[object ".length, -1);
    if (Array.isArray(object)) {
      for (let index = 0; index < object.length; index++) visitPart(index, object[index]);
      if (Object.keys(object).length > object.length) refuse("an array with named fields");
    } else if (kind === "Object") {
      for (const [name, part] of Object.entries(object)) if (part !== undefined) visitPart(name, part);
    } else if (kind !== "Date") refuse(`an object of the class ${kind}`);
    else if (Number.isNaN(Number(object))) refuse("an invalid Date");
    open.delete(object);
  }

  visit(fields);
  return { values, characters };
}
