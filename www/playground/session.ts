import { proxy, type Remote, wrap } from "comlink";
import type { History, Hold } from "./history.js";
import type { SessionCalls } from "./session-worker.js";
import * as statements from "./statements.js";
import type { DocumentKey } from "./store.js";
import { logCall } from "./transcript.js";

/** The page's end of one worker. It logs each call and records each claim in the history. */
export class Session {
  readonly name: string;
  heldJobId: number | null = null;
  #worker = new Worker(new URL("session-worker.js", import.meta.url), { type: "module" });
  #calls: Remote<SessionCalls> = wrap(this.#worker);
  #history: History;

  constructor(name: string, history: History) {
    this.name = name;
    this.#history = history;
  }

  open(onClaimLost: () => void): Promise<void> {
    const claimLost = (id: number) => {
      if (id === this.heldJobId) this.#letGo("lost");
      onClaimLost();
    };
    return new Promise((resolve, reject) => {
      this.#worker.onerror = () =>
        reject(new Error(`Session ${this.name} did not load. Is the server running?`));
      this.#calls.open(this.name, proxy(claimLost)).then(resolve, reject);
    });
  }

  async next(key: DocumentKey): Promise<number> {
    return this.#log(statements.next(key), await this.#calls.next(key));
  }

  async issue(key: DocumentKey): Promise<number> {
    const { number, text } = await this.#calls.issue(key);
    this.#log(statements.issue(key), text);
    return number;
  }

  async burst(key: DocumentKey, count: number): Promise<number[]> {
    const numbers = await this.#calls.burst(key, count);
    this.#log(statements.issue(key), `${numbers.length} numbers`);
    return numbers;
  }

  async naiveBurst(counter: string, count: number): Promise<number[]> {
    const numbers = await this.#calls.naiveBurst(counter, count);
    this.#log(statements.naive, `${numbers.length} numbers`);
    return numbers;
  }

  async add(payload: string): Promise<void> {
    this.#log(statements.add(payload), `job ${await this.#calls.add(payload)}`);
  }

  async claim(): Promise<number | null> {
    return this.#took(statements.claim, await this.#calls.claim());
  }

  /** Gives the job's id or, in words, why it was not claimed. */
  async claimById(id: number, waitMs = 0): Promise<number | string> {
    return this.#took(statements.claimById(id, waitMs), await this.#calls.lock(id, waitMs));
  }

  async claimFirstUnlocked(): Promise<number | null> {
    return this.#took(statements.claimFirstUnlocked, await this.#calls.claimFirstUnlocked());
  }

  async settle(how: "complete" | "release"): Promise<void> {
    const id = this.heldJobId;
    if (id === null) return;
    await this.#calls.settle(how).catch((error) => {
      this.#letGo("lost");
      throw error;
    });
    this.#letGo(how === "complete" ? "done" : "released");
    if (how === "complete") this.#log(statements.complete(id), `job ${id} done`);
    else this.#log(statements.release, `job ${id} ready`);
  }

  /** Like a crash: the worker gets no chance to close the store or release its claim. */
  kill(): void {
    this.terminate();
    this.#letGo("killed");
    logCall(this.name, statements.kill, "killed", "danger");
  }

  terminate(): void {
    this.#worker.terminate();
  }

  #took<T extends number | string | null>(statement: statements.Statement, result: T): T {
    if (typeof result === "number") {
      this.heldJobId = result;
      this.#history.begin(this.name, result);
      this.#log(statement, `job ${result}`);
    } else {
      logCall(this.name, statement, result ?? "no job is ready", result === "LOCKED" ? "danger" : "warning");
    }
    return result;
  }

  #letGo(ending: NonNullable<Hold["ending"]>): void {
    this.heldJobId = null;
    this.#history.end(this.name, ending);
  }

  #log<T>(statement: statements.Statement, result: T): T {
    logCall(this.name, statement, String(result));
    return result;
  }
}
