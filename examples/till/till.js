import { connect } from "counterfoil/sync";

const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const sell = /** @type {HTMLButtonElement} */ (document.querySelector("#sell"));
const message = /** @type {HTMLElement} */ (document.querySelector("#message"));

const db = await connect("till", { url: "/counterfoil" }).catch((error) => {
  message.textContent = `The till cannot start. ${error.message}`;
  throw error;
});

/** @type {import("counterfoil").Series<{ item: string, cents: number }, "device", "device">} */
const invoices = db.series("invoices", {
  by: ["device"],
  period: "year",
  timeZone: "Europe/Berlin",
  format: "INV-{YYYY}-{device}-{n:5}",
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  // A repeat of this ref gives the first invoice back, so a second press spends no number.
  const ref = String(fields.get("order")).trim();
  const data = { item: String(fields.get("item")), cents: Math.round(Number(fields.get("price")) * 100) };
  try {
    const invoice = await invoices.issue({}, { ref, data });
    const outcome = invoice.replayed ? "Already sold as" : "Sold as";
    message.textContent = invoice.voided ? `Not sold: order ${ref} was voided` : `${outcome} ${invoice.text}`;
  } catch (error) {
    const { existing, message: reason } = /** @type {import("counterfoil").CounterfoilError} */ (error);
    message.textContent = existing ? `Refused: order ${ref} is another sale, ${existing.text}` : reason;
  }
});
sell.disabled = false;

const list = /** @type {HTMLElement} */ (document.querySelector("#invoices"));
const latest = db.live(() => invoices.list({ reverse: true, limit: 10 }));

latest.subscribe(({ value }) => {
  const rows = (value?.items ?? []).map(({ text, data, voided }) => {
    const row = document.createElement("li");
    row.textContent = `${text} ${data.item} ${(data.cents / 100).toFixed(2)}${voided ? " VOID" : ""}`;
    return row;
  });
  list.replaceChildren(...rows);
});

const status = /** @type {HTMLElement} */ (document.querySelector("#status"));
const send = /** @type {HTMLButtonElement} */ (document.querySelector("#send"));
const advice = {
  offline: "Offline. Sales are kept, and sent later.",
  server: "Head office is not answering. Sales are kept.",
  signedOut: "Sign in to send your sales.",
  clock: "Check this device's date.",
  outdated: "Reload to get the new version.",
  retired: "This till has been retired.",
};

db.sync.subscribe(({ value }) => {
  if (!value) return;
  status.textContent = `Till ${db.device}: ${value.unsent} unsent. ${value.problem ? advice[value.problem] : ""}`;
  send.hidden = !value.problem;
});
send.addEventListener("click", () => db.sync.now());
