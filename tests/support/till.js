// Drives the till demo and head office's page.

import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { createHeadOffice } from "../../www/till/office/server.js";
import { scratchDirectory } from "./scratch.js";
import { screen, startSite } from "./site.js";

export const chromium = { browsers: ["chromium"] };

export const TILL_DATABASE = "counterfoil:counterfoil-shop-a";

/** PGlite takes seconds to start, so a process has one, and each test has an account in it. */
let database;

/**
 * Serves the site with an empty head office. While `shop.intercept` is set, it gets each exchange first,
 * and answers in head office's place if it returns true.
 */
export async function startShop(t, options) {
  database ??= new PGlite();
  const real = await createHeadOffice(database, randomUUID());
  const headOffice = (request, response) =>
    (request.url.endsWith("exchange") && shop.intercept?.(response, request)) || real(request, response);
  let site = await startSite(t, { headOffice, ...options });
  const tills = async () => (await fetch(`${site.url}till/api/tills`)).json();
  const shop = {
    url: site.url,
    stop: () => site.close(),
    async restart() {
      site = await startSite(t, { headOffice, ...options, port: site.port });
    },
    tills,
    /** The latest receipts or closings of every till, oldest first, each with its amount. */
    arrivals: async (kind = "receipts") =>
      (await tills())
        .flatMap((till) => till[kind].toReversed())
        .map(({ text, voided, data }) => [text, voided ? "void" : (data.totals ?? data).totalCents]),
  };
  return shop;
}

export const receipt = (number, device = 1) =>
  `T${device}-${new Date().getFullYear()}-${String(number).padStart(5, "0")}`;

export async function openTill(newTab, shop, query = "") {
  return tillIn(await newTab(`${shop.url}till/${query}`));
}

export async function openOffice(newTab, shop) {
  const tab = await newTab(`${shop.url}till/office/`);
  return { ...screen(tab), tab };
}

/** The till that `tab` shows, once it has loaded. */
export async function tillIn(tab) {
  const page = screen(tab);
  const loaded = () => page.shows("#offline-ready", ["Loads offline"]);
  await loaded();
  return {
    ...page,
    tab,
    reload: () => tab.reload().then(loaded),
    async sell(text, ...products) {
      for (const product of products) await page.press(product);
      await page.press("Charge");
      await page.shows("#charged", [`Receipt ${text}`]);
    },
    async voidReceipt(text, reason) {
      await page.press("Void", `[id="receipt-${text}"] button`);
      await page.type("dialog[open] #void-reason", reason);
      await page.press("", "#void-confirm");
    },
    isVisible: (selector) =>
      tab.run((selector) => document.querySelector(selector).getClientRects().length > 0, selector),
    /** Presses Back up, and gives the bytes that would be downloaded. */
    async backUp() {
      await tab.run(() => {
        URL.createObjectURL = (blob) => Object.assign(globalThis, { download: blob }) && "";
        HTMLAnchorElement.prototype.click = () => {};
      });
      await page.press("Back up");
      await page.shows("#notice-backup h2", ["Backed up"]);
      return tab.run(async () => [...new Uint8Array(await download.arrayBuffer())]);
    },
    /** Picks a file with these bytes. Chromium only. */
    async restore(bytes) {
      const path = join(scratchDirectory(), "till.counterfoil");
      await writeFile(path, Buffer.from(bytes));
      await (await tab.page.$("#backup-file")).uploadFile(path);
    },
  };
}

/** Runs the tab's clock on from `moment`, and gives that day. */
export async function setClock({ tab }, moment) {
  await tab.run((momentMs) => {
    const startMs = performance.now();
    Date.now = () => momentMs + Math.floor(performance.now() - startMs);
  }, moment.getTime());
  return moment.toLocaleDateString("sv");
}

/** A moment in each of two days of this year that follow each other. Head office doubts neither. */
export function twoDays() {
  const now = new Date();
  const today = (days, minutes) =>
    new Date(now.getFullYear(), now.getMonth(), now.getDate() + days, 0, minutes);
  return today(1, 0).getFullYear() === now.getFullYear() ? [now, today(1, 0)] : [today(0, -5), now];
}
