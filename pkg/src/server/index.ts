// counterfoil/server. The rules are in pkg/office-*.sql; this entry speaks HTTP and checks shapes.

import { CounterfoilError } from "../error.js";
import { check, checkOptions } from "./arguments.js";
import { openDatabase } from "./database.js";
import { endpoint } from "./endpoint.js";
import { serve } from "./listener.js";
import { devices, documents, retire } from "./reading.js";
import { loadSchema } from "./schema.js";
import type { HeadOffice, HeadOfficeOptions, Pglite, PgPool } from "./types.js";

export type { Device, HeadOffice, OfficeDoc, OfficeEvent } from "./types.js";

/** Makes or upgrades the schema `counterfoil`, and gives the server that `connect` talks to. */
export async function headOffice(database: PgPool | Pglite, options: HeadOfficeOptions): Promise<HeadOffice> {
  check(
    typeof options?.authorize === "function",
    "authorize must be a function that gives a request's account.",
  );
  checkOptions("headOffice", options, ["authorize", "onEvent", "minVersion"]);
  const { onEvent, minVersion } = options;
  check(onEvent === undefined || typeof onEvent === "function", "onEvent must be a function.");
  check(minVersion === undefined || Number.isFinite(minVersion), "minVersion must be a number.");

  const opened = await coded(openDatabase(database));
  await coded(opened.transaction(loadSchema));
  const answer = endpoint(opened, options);
  return {
    async handle(request) {
      const { body, ...init } = await answer(() => request);
      return new Response(body, init);
    },
    listener(request, response) {
      serve(answer, request, response).catch((error) => {
        console.error("counterfoil: head office could not send its answer.", error);
      });
    },
    devices: (account) => coded(devices(opened, account)),
    documents: (account, filter) => coded(documents(opened, account, filter)),
    retire: (account, device) => coded(retire(opened, account, device)),
  };
}

/** Gives a failure of the database the code STORAGE. */
function coded<T>(result: Promise<T>): Promise<T> {
  return result.catch((cause) => {
    if (cause instanceof CounterfoilError) throw cause;
    throw new CounterfoilError("STORAGE", `The database failed: ${cause?.message || cause?.code}`, { cause });
  });
}
