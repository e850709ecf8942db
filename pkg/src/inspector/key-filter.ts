import type { Key } from "../types.js";
import { searchBox, tag } from "./dom.js";
import type { Context } from "./view.js";

/** A box for each field, and the key that they give. A list can be narrowed by a key's first fields only. */
export function keyFilter(
  { place, change }: Context,
  fields: readonly string[] = [],
): [key: Key<string>, boxes: HTMLElement[]] {
  const typed = new Map(Object.entries(place.key ?? {}));
  const values = fields.map((field) => String(typed.get(field) ?? ""));
  const filledCount = [...values, ""].findIndex((value) => value.trim() === "");
  const boxes = fields.slice(0, filledCount + 1).map((field, index) =>
    tag(
      "label",
      {},
      field,
      searchBox({ name: field, placeholder: "any" }, values[index], (value) =>
        change(({ key }) => ({ key: { ...key, [field]: value }, cursors: [] })),
      ),
    ),
  );
  const key = Object.fromEntries(fields.slice(0, filledCount).map((field, index) => [field, values[index]]));
  return [key, boxes];
}
