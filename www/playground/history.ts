import { PAGE_ID } from "./names.js";
import { STORE_NAME } from "./store.js";

const MAX_HOLDS_KEPT = 12;
const MAX_RECOVERIES_KEPT = 3;

export interface Hold {
  session: string;
  jobId: number;
  fromStep: number;
  toStep?: number;
  ending?: "done" | "released" | "killed" | "lost";
}

/** What became of a killed session's job: who had it next and how soon, or why nobody did. */
export type Recovery = { jobId: number; from: string } & (
  | { to: string; elapsedMs: number }
  | { refusal: string }
);

/** What one page's sessions have done. */
interface Account {
  pageId: string;
  sessions: string[];
  holds: Hold[];
  recoveries: (Recovery & { step: number })[];
  /** Later than every event that the page has heard of, so that steps order the events of all tabs. */
  step: number;
}

/** Who has held which job of one store, in every tab. Each page tells the others its own part. */
export class History {
  #own: Account = { pageId: PAGE_ID, sessions: [], holds: [], recoveries: [], step: 0 };
  #others = new Map<string, Account>();
  #channel: BroadcastChannel | null;
  #onNews: () => void;

  constructor(storeId: string, onNews: () => void) {
    this.#onNews = onNews;
    this.#channel = new BroadcastChannel(`${STORE_NAME} ${storeId}`);
    this.#channel.onmessage = ({ data }) => this.#hear(data);
    this.#tell();
  }

  get step(): number {
    return this.#own.step;
  }

  get livingSessions(): string[] {
    return this.#accounts.flatMap(({ sessions }) => sessions);
  }

  get holds(): Hold[] {
    return recent(this.#accounts.flatMap(({ holds }) => holds).sort((a, b) => a.fromStep - b.fromStep));
  }

  get recoveries(): Recovery[] {
    const all = this.#accounts.flatMap(({ recoveries }) => recoveries);
    return all.sort((a, b) => a.step - b.step).slice(-MAX_RECOVERIES_KEPT);
  }

  holderOf(jobId: number): string | undefined {
    return this.holds.findLast((hold) => hold.jobId === jobId && !hold.ending)?.session;
  }

  setSessions(names: string[]): void {
    this.#own.sessions = names;
    this.#tell();
  }

  begin(session: string, jobId: number): void {
    this.#own.holds = recent([...this.#own.holds, { session, jobId, fromStep: this.#own.step++ }]);
    this.#tell();
  }

  end(session: string, ending: NonNullable<Hold["ending"]>): void {
    const hold = this.#own.holds.find((candidate) => candidate.session === session && !candidate.ending);
    if (hold) Object.assign(hold, { ending, toStep: this.#own.step++ });
    this.#tell();
  }

  addRecovery(recovery: Recovery): void {
    const recoveries = [...this.#own.recoveries, { ...recovery, step: this.#own.step++ }];
    this.#own.recoveries = recoveries.slice(-MAX_RECOVERIES_KEPT);
    this.#tell();
  }

  close(): void {
    this.#channel?.close();
    this.#channel = null;
  }

  get #accounts(): Account[] {
    return [this.#own, ...this.#others.values()];
  }

  #tell(): void {
    this.#channel?.postMessage(this.#own);
  }

  #hear(account: Account): void {
    const isNewcomer = !this.#others.has(account.pageId);
    this.#others.set(account.pageId, account);
    this.#own.step = Math.max(this.#own.step, account.step);
    if (isNewcomer) {
      this.#tell();
      navigator.locks.request(account.pageId, () => this.#markGone(account.pageId));
    }
    this.#onNews();
  }

  /** A tab that closes takes its sessions with it. */
  #markGone(id: string): void {
    const account = this.#others.get(id);
    if (!account) return;
    account.sessions = [];
    for (const hold of account.holds) {
      if (!hold.ending) Object.assign(hold, { ending: "killed", toStep: this.#own.step++ });
    }
    this.#onNews();
  }
}

/** The latest holds, and any earlier ones that have not ended. */
function recent(holds: Hold[]): Hold[] {
  return holds.filter(({ ending }, index) => !ending || index >= holds.length - MAX_HOLDS_KEPT);
}
