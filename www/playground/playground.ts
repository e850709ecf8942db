import { destroy } from "counterfoil";
import type { CounterfoilInspectorElement } from "counterfoil/inspector";
import { byId, coalesce } from "../shared/dom.js";
import { drawCards } from "./cards.js";
import { History, type Recovery } from "./history.js";
import { sessionName } from "./names.js";
import { Session } from "./session.js";
import { isStoreLost, openStore, STORE_NAME, type Store } from "./store.js";
import { drawTables } from "./tables.js";
import { drawTimeline } from "./timeline.js";

const RESCUE_WAIT_MS = 30_000;

/** The store as the page sees it, and the sessions that work on it. */
export class Playground {
  store: Store;
  sessions: Session[] = [];
  #history: History;
  #tabNumber: number;
  #onStoreLost: () => void;
  #startedCount = 0;
  #replacing: Promise<unknown> = Promise.resolve();

  draw = coalesce(async () => {
    await this.#replacing;
    drawCards(this.sessions);
    drawTimeline(this.#history);
    await drawTables(this.store, this.#history).catch((error) => {
      // The store that replaces it will be drawn instead.
      if (!isStoreLost(error)) throw error;
    });
  });

  constructor(store: Store, tabNumber: number, onStoreLost: () => void) {
    this.store = store;
    this.#tabNumber = tabNumber;
    this.#onStoreLost = onStoreLost;
    this.#history = this.#watch();
  }

  async addSession(): Promise<Session> {
    const session = await this.#start(sessionName(this.#startedCount++, this.#tabNumber));
    drawCards(this.sessions);
    return session;
  }

  /** The first three sessions, started if need be. */
  async threeSessions(): Promise<[Session, Session, Session]> {
    await Promise.all(Array.from({ length: Math.max(3 - this.sessions.length, 0) }, () => this.addSession()));
    return this.sessions.slice(0, 3) as [Session, Session, Session];
  }

  async addJob(session: Session): Promise<void> {
    const [newest] = (await this.store.jobs.list({ reverse: true, limit: 1 })).items;
    await session.add(`payload ${(newest?.id ?? 0) + 1}`);
  }

  /** Kills a session. If it holds a job, an idle one waits for that job, and the wait is timed. */
  async kill(victim: Session): Promise<Recovery | null> {
    const jobId = victim.heldJobId;
    if (jobId === null) {
      this.#remove(victim);
      return null;
    }
    const rescuer = this.sessions.find(({ heldJobId }) => heldJobId === null) ?? (await this.addSession());
    const rescue = rescuer.claimById(jobId, RESCUE_WAIT_MS);

    const killedMs = performance.now();
    this.#remove(victim);
    const answer = await rescue;
    const elapsedMs = Math.round(performance.now() - killedMs);
    const outcome = typeof answer === "number" ? { to: rescuer.name, elapsedMs } : { refusal: answer };
    const recovery = { jobId, from: victim.name, ...outcome };
    this.#history.addRecovery(recovery);
    return recovery;
  }

  async startOver(): Promise<void> {
    this.#startedCount = 0;
    await this.#replaceStore(() => destroy(STORE_NAME), []);
    byId("sessions").replaceChildren();
    await this.threeSessions();
  }

  /** Follows another tab that has started over, if one has. Sessions keep their names, so presses find them. */
  async rejoinIfLost(): Promise<boolean> {
    if (!(await this.store.ids.counters().then(() => false, isStoreLost))) return false;
    const names = this.sessions.map(({ name }) => name);
    await this.#replaceStore(async () => {}, names);
    byId("notice").textContent =
      "Another tab started over, or the site's data was cleared. This tab has followed.";
    return true;
  }

  async #replaceStore(whileClosed: () => Promise<void>, sessionNames: string[]): Promise<void> {
    const replace = async () => {
      for (const session of this.sessions) session.terminate();
      this.sessions = [];
      this.#history.close();
      for (const shown of document.querySelectorAll("#examples output, #calls, #error"))
        shown.replaceChildren();
      for (const result of document.querySelectorAll("#sessions output")) result.textContent = "No calls yet";
      byId("burst").hidden = true;
      byId<CounterfoilInspectorElement>("inspector").db = null;
      await this.store.db.close();
      await whileClosed();
      this.store = await openStore();
      this.#history = this.#watch();
      await Promise.all(sessionNames.map((name) => this.#start(name)));
    };
    // A draw that is under way must finish with the old store first.
    await this.draw();
    const replacing = replace();
    this.#replacing = replacing.catch(() => {});
    await replacing;
  }

  async #start(name: string): Promise<Session> {
    const session = new Session(name, this.#history);
    await session.open(this.draw).catch((error) => {
      session.terminate();
      throw error;
    });
    this.#setSessions([...this.sessions, session].sort((a, b) => a.name.localeCompare(b.name)));
    return session;
  }

  #remove(victim: Session): void {
    victim.kill();
    this.#setSessions(this.sessions.filter((session) => session !== victim));
  }

  #setSessions(sessions: Session[]): void {
    this.sessions = sessions;
    this.#history.setSessions(sessions.map(({ name }) => name));
  }

  #watch(): History {
    const { db } = this.store;
    db.subscribe((event) =>
      event.type === "error" && isStoreLost(event.error) ? this.#onStoreLost() : this.draw(),
    );
    byId<CounterfoilInspectorElement>("inspector").db = db;
    return new History(db.id, this.draw);
  }
}
