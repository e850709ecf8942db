// Drives the till demo.

import { createHeadOffice } from "../../www/till/head-office.js";
import { screen } from "./site.js";

export const chromium = { browsers: ["chromium"] };

export async function openTill(newTab, site) {
  return tillIn(await newTab(`${site.url}till/`), site);
}

/** The till that `tab` shows, once it has loaded. */
export async function tillIn(tab, site) {
  const page = screen(tab);
  const loaded = () => page.shows("#offline-ready", ["Loads offline"]);
  await loaded();
  const [code] = await page.texts("#code");
  const receipt = (number) => `${code}-${new Date().getFullYear()}-${String(number).padStart(5, "0")}`;
  const uploads = async () => (await fetch(`${site.url}till/api/receipts?till=${code}`)).json();
  return {
    ...page,
    tab,
    code,
    receipt,
    uploads,
    reload: () => tab.reload().then(loaded),
    async sell(number, ...products) {
      for (const product of products) await page.press(product);
      await page.press("Charge");
      await page.shows("#charged", [`Receipt ${receipt(number)}`]);
    },
    async voidReceipt(number, reason) {
      await page.press("Void", `[id="receipt-${receipt(number)}"] button`);
      await page.type("#void-reason", reason);
      await page.press("Void receipt");
    },
    arrivals: async () =>
      (await uploads()).map(({ text, voided, totalCents }) => [text, voided ? "void" : totalCents]),
    isVisible: (selector) =>
      tab.run((selector) => document.querySelector(selector).getClientRects().length > 0, selector),
  };
}

/** A head office that notes each upload's key, and lets `intercept` answer an upload in its place. */
export function watchedHeadOffice(intercept) {
  const real = createHeadOffice();
  const keys = [];
  const headOffice = (request, response) => {
    if (request.method !== "POST") return real(request, response);
    keys.push(request.headers["idempotency-key"]);
    if (!intercept(response, keys.length)) real(request, response);
  };
  return { headOffice, keys };
}
