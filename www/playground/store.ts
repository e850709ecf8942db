import { open } from "counterfoil";

export const STORE_NAME = "counterfoil-playground";

export type DocumentKey = { year: number; type: string };
export type Store = Awaited<ReturnType<typeof openStore>>;

/** The page and every session open the same store with the same definitions. */
export async function openStore() {
  const db = await open(STORE_NAME);
  return {
    db,
    ids: db.sequence("ids", { by: ["year", "type"] }),
    docs: db.series<{ session: string }, "year" | "type">("docs", {
      by: ["year", "type"],
      format: "{year}-{type}-{n:3}",
    }),
    jobs: db.queue<string>("jobs"),
  };
}
