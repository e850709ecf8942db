// Whether a value means the same after a trip through JSON and Postgres's jsonb.

import { CounterfoilError } from "./error.js";

/**
 * A part that is shared counts each time, since JSON repeats it. Without a bound, a few dozen arrays that
 * each hold the next twice would hold the store for ever.
 */
const MOST_VALUES = 1_000_000;
const MOST_CHARACTERS = 50_000_000;

/** With the flag `u`, a surrogate matches only where it stands alone. */
const UNSTORABLE_CHARACTER = /[\0\p{Surrogate}]/u;

/**
 * Throws for the first part of `fields` that would be lost or changed, and names it. A valid Date passes, as
 * its ISO text, and so does a field that is undefined, as one that is absent. `fields` must hold no getter.
 */
export function checkKeptByJson(fields: object): void {
  const path: (string | number)[] = [];
  const open = new Set<object>();
  let [values, characters] = [0, 0];

  function refuse(what: string): never {
    const steps = path.map((step) => (typeof step === "number" ? `[${step}]` : `.${step.slice(0, 40)}`));
    const message = `${steps.slice(0, 20).join("").slice(1)} is ${what}, which JSON or jsonb would lose or change.`;
    throw new CounterfoilError("INVALID_ARGUMENT", `${message} The default link takes only plain data.`);
  }

  function visitText(text: string): void {
    characters += text.length;
    if (UNSTORABLE_CHARACTER.test(text)) refuse("text with a NUL or a lone surrogate");
  }

  function visit(value: unknown): void {
    if (typeof value === "string") visitText(value);
    else if (typeof value === "number") {
      if (!(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) refuse(`the number ${value}`);
    } else if (typeof value === "object") {
      if (value !== null) visitObject(value);
    } else if (typeof value !== "boolean") refuse(value === undefined ? "undefined" : `a ${typeof value}`);
    if (++values > MOST_VALUES || characters > MOST_CHARACTERS) {
      const message = `The default link takes at most ${MOST_VALUES} values and ${MOST_CHARACTERS} characters.`;
      throw new CounterfoilError("LIMIT_EXCEEDED", message);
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
}
