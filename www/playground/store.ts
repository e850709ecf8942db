import { CounterfoilError, open } from "counterfoil";

export const STORE_NAME = "counterfoil-playground";

export type DocumentKey = { year: number; type: string };
export type Store = Awaited<ReturnType<typeof openStore>>;

/** The page and every session open the same store with the same definitions. */
export async function openStore() {
  // Another tab's "Start over" can delete the store while it is being opened. The next try makes a new one.
  const db = await open(STORE_NAME).catch((error) => {
    if (!isStoreLost(error)) throw error;
    return open(STORE_NAME);
  });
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

export function isStoreLost(error: unknown): boolean {
  return error instanceof CounterfoilError && error.code === "STORE_LOST";
}
