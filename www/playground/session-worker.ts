import { expose } from "comlink";
import { type Claim, CounterfoilError } from "counterfoil";
import * as keyValues from "idb-keyval";
import { type DocumentKey, openStore, STORE_NAME, type Store } from "./store.js";

const naiveStore = keyValues.createStore(`${STORE_NAME}-naive`, "counters");
let store: Store;
let name: string;
let onClaimLost: (id: number) => void;
let held: Claim<string, unknown> | null = null;

function hold(claim: Claim<string, unknown> | null): number | null {
  held = claim;
  claim?.signal.addEventListener("abort", () => {
    if (held === claim) onClaimLost(claim.id);
  });
  return claim?.id ?? null;
}

async function claimById(id: number, waitMs = 0): Promise<number | null | "LOCKED"> {
  try {
    return hold(await store.jobs.claimById(id, { waitMs }));
  } catch (error) {
    if (error instanceof CounterfoilError && error.code === "LOCKED") return "LOCKED";
    throw error;
  }
}

/** The job's id or, in words, why it was not claimed. */
async function lock(id: number, waitMs: number): Promise<number | string> {
  const answer = await claimById(id, waitMs);
  if (answer !== null) return answer;
  const job = await store.jobs.get(id);
  if (!job) return `there is no job ${id}`;
  return `job ${id} is ${job.state}${job.state === "dead" ? ` after ${job.crashes} crashes` : ""}`;
}

async function issue(key: DocumentKey): Promise<{ number: number; text: string }> {
  return store.docs.issue(key, { data: { session: name } });
}

/** The mistake on show: nothing stops another caller between the read and the write. */
async function nextNaively(counter: string): Promise<number> {
  const number = ((await keyValues.get<number>(counter, naiveStore)) ?? 0) + 1;
  await keyValues.set(counter, number, naiveStore);
  return number;
}

async function twoAtATime(count: number, take: () => Promise<number>): Promise<number[]> {
  const numbers: number[] = [];
  while (numbers.length < count) numbers.push(...(await Promise.all([take(), take()])));
  return numbers;
}

const calls = {
  async open(sessionName: string, claimLost: (id: number) => void): Promise<void> {
    name = sessionName;
    onClaimLost = claimLost;
    store = await openStore();
  },
  issue,
  lock,
  next: (key: DocumentKey) => store.ids.next(key),
  burst: (key: DocumentKey, count: number) => twoAtATime(count, async () => (await issue(key)).number),
  naiveBurst: (counter: string, count: number) => twoAtATime(count, () => nextNaively(counter)),
  add: async (payload: string) => (await store.jobs.add(payload)).id,
  claim: async () => hold(await store.jobs.claim()),
  async claimFirstUnlocked(): Promise<number | null> {
    for (const { id } of (await store.jobs.list()).items) {
      if (typeof (await claimById(id)) === "number") return id;
    }
    return null;
  },
  async settle(how: "complete" | "release"): Promise<void> {
    const claim = held;
    held = null;
    await claim?.[how]();
  },
};

export type SessionCalls = typeof calls;
expose(calls);
