import { STORE_NAME } from "./stores.js";
import type { Sale } from "./till.js";

const STORAGE_KEY = `${STORE_NAME} basket`;

/**
 * The sale being rung up in this tab. It outlives a reload together with its id, which becomes the
 * receipt's `ref`. Any change makes a new id, so one id never stands for two different sales.
 */
export interface Basket {
  id: string;
  lines: Sale["lines"];
}

/** Read it once. Storage can be cleared under the page, which must charge what it shows. */
export function loadBasket(): Basket {
  return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null") ?? newBasket([]);
}

export function newBasket(lines: Sale["lines"]): Basket {
  const basket = { id: crypto.randomUUID(), lines };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(basket));
  return basket;
}

export function changeQuantity({ lines }: Basket, name: string, priceCents: number, change: number): Basket {
  const all = lines.some((line) => line.name === name)
    ? lines
    : [...lines, { name, priceCents, quantity: 0 }];
  const changed = all.map((line) =>
    line.name === name ? { ...line, quantity: line.quantity + change } : line,
  );
  return newBasket(changed.filter(({ quantity }) => quantity > 0));
}

export function toSale({ lines }: Basket): Sale {
  return { lines, totalCents: lines.reduce((sum, line) => sum + line.quantity * line.priceCents, 0) };
}
