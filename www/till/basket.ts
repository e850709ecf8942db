import type { Sale } from "./till.js";

const STORAGE_KEY = "counterfoil-till-basket";

/**
 * The sale being rung up in this tab. It outlives a reload together with its id, which becomes the
 * receipt's `ref`. Any change makes a new id, so one id never stands for two different sales.
 */
export interface Basket {
  id: string;
  lines: Sale["lines"];
}

export function loadBasket(): Basket {
  return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "null") ?? saveBasket([]);
}

export function saveBasket(lines: Sale["lines"]): Basket {
  const basket = { id: crypto.randomUUID(), lines };
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(basket));
  return basket;
}

export function changeQuantity(name: string, priceCents: number, change: number): void {
  const { lines } = loadBasket();
  const line = lines.find((candidate) => candidate.name === name);
  if (line) line.quantity += change;
  else lines.push({ name, priceCents, quantity: change });
  saveBasket(lines.filter(({ quantity }) => quantity > 0));
}

export function toSale({ lines }: Basket): Sale {
  return { lines, totalCents: lines.reduce((sum, line) => sum + line.quantity * line.priceCents, 0) };
}
