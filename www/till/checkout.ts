// The products, the basket and Charge.
import { CounterfoilError } from "counterfoil";
import { button, byId, element, onPress, row, setAvailable, show } from "../shared/dom.js";
import { type Basket, changeQuantity, loadBasket, newBasket, toSale } from "./basket.js";
import { withClockChecked } from "./clock.js";
import type { Till } from "./till.js";
import { explain, money } from "./words.js";

const PRICES_CENTS: Record<string, number> = {
  Espresso: 240,
  "Flat white": 360,
  "Pot of tea": 300,
  Croissant: 280,
  "Cardamom bun": 390,
  "Lemon tart": 450,
};

export async function runCheckout(till: Till): Promise<void> {
  let basket = loadBasket();
  let isCharging = false;

  // A reload between the commit and the emptying of the basket leaves a paid basket behind.
  const paid = await till.receipts.find({ ref: basket.id });
  if (paid) {
    basket = newBasket([]);
    tell(`Already charged as ${paid.text}`);
  }
  draw(basket, isCharging);

  onPress(byId("products"), ({ name, value }) => {
    basket = changeQuantity(basket, name, PRICES_CENTS[name], Number(value));
    tell("");
    draw(basket, isCharging);
  });

  onPress(byId("payment"), async () => {
    isCharging = true;
    tell("");
    draw(basket, isCharging);
    try {
      const receipt = await withClockChecked((confirmDate) =>
        till.charge(basket.id, toSale(basket), confirmDate),
      );
      // Only now is the sale on disk. After a failure the basket stays, to be charged again.
      basket = newBasket([]);
      tell(`${receipt.replayed ? "Already charged as" : "Receipt"} ${receipt.text}`);
    } catch (error) {
      const isInDoubt = error instanceof CounterfoilError && error.mayHaveCommitted;
      tell(
        isInDoubt ? "Press Charge again. It cannot charge twice." : `Not charged. ${explain(error)}`,
        "danger",
      );
    } finally {
      isCharging = false;
      draw(basket, isCharging);
    }
  });
}

function tell(textContent: string, className = "good"): void {
  Object.assign(byId("charged"), { textContent, className });
}

/** Each "−" stays beside its product, so a second tap cannot meet another line's. */
function draw(basket: Basket, isCharging: boolean): void {
  const { lines, totalCents } = toSale(basket);
  const products = Object.entries(PRICES_CENTS).map(([name, cents]) => {
    const add = button({ name, value: "1" }, element("b", name), " ", element("span.muted", money(cents)));
    const remove = button({ name, value: "-1", ariaLabel: `Remove one ${name}` }, "−");
    for (const control of [add, remove]) control.toggleAttribute("data-repeats");
    setAvailable(add, !isCharging);
    setAvailable(remove, !isCharging && lines.some((line) => line.name === name));
    return element("div.product", add, remove);
  });
  show("products", products);
  show(
    "basket",
    lines.map(({ name, quantity, priceCents }) => row(`${quantity} × ${name}`, money(quantity * priceCents))),
  );
  byId("charge").textContent = isCharging ? "Charging…" : `Charge ${money(totalCents)}`;
  setAvailable(byId("charge"), !isCharging && lines.length > 0);
}
