import { once } from "node:events";
import { PGlite } from "@electric-sql/pglite";
import { headOffice } from "counterfoil/server";
import express from "express";
import { shopOfCookies } from "./sign-in.js";

// Take the port first, so that a second copy of this server stops before it opens the database.
const app = express();
const port = Number(process.env.PORT ?? 3000);
await once(app.listen(port, "127.0.0.1"), "listening");

const office = await headOffice(new PGlite("./books"), {
  authorize: (request) => shopOfCookies(request.headers.get("cookie")),
});
app.post("/counterfoil", office.listener);
app.use(express.static("dist"));
console.log(`The till is at http://127.0.0.1:${port}`);

app.get("/office", async (request, response) => {
  const shop = await shopOfCookies(request.get("cookie"));
  if (!shop) return response.sendStatus(401);
  const { items } = await office.documents(shop, { reverse: true, limit: 100 });
  const tills = await office.devices(shop);
  const lines = [
    ...tills.map((till) => `Till ${till.device}: ${till.missing.length} gaps, ${till.doubles} doubles`),
    ...items.map(({ text, data, voided }) => `${text} ${JSON.stringify(data)}${voided ? " VOID" : ""}`),
  ];
  response.type("text/plain").send(lines.join("\n"));
});
