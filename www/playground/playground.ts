import { destroy } from "counterfoil";
import type { CounterfoilInspectorElement } from "counterfoil/inspector";
import { byId, coalesce } from "../shared/dom.js";
import { drawCards } from "./cards.js";
import { Session } from "./session.js";
import { openStore, STORE_NAME, type Store } from "./store.js";
import { drawTables } from "./tables.js";
import { type Recovery, Timeline } from "./timeline.js";

const RESCUE_WAIT_MS = 30_000;
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** The store as the page sees it, and the sessions that work on it. */
export class Playground {
  store: Store;
  sessions: Session[] = [];
  #timeline = new Timeline();
  #startedCount = 0;

  draw = coalesce(async () => {
    drawCards(this.sessions);
    this.#timeline.draw(this.sessions.map(({ name }) => name));
    await this.#resetting;
    await drawTables(this.store, this.sessions);
  });
  #resetting: Promise<unknown> = Promise.resolve();

  constructor(store: Store) {
    this.store = store;
    this.#watch();
  }

  async addSession(): Promise<Session> {
    const index = this.#startedCount++;
    const name = ALPHABET.charAt(index % ALPHABET.length) + (Math.floor(index / ALPHABET.length) || "");
    const session = new Session(name, this.#timeline);
    await session.open(this.draw).catch((error) => {
      session.terminate();
      throw error;
    });
    this.sessions = [...this.sessions, session].sort((a, b) => a.name.localeCompare(b.name));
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
    const idle = this.sessions.find(({ heldJobId }) => heldJobId === null);
    const rescuer = jobId === null ? null : (idle ?? (await this.addSession()));
    const rescue = jobId === null ? null : rescuer?.claimById(jobId, RESCUE_WAIT_MS);

    const killedMs = performance.now();
    victim.kill();
    this.sessions = this.sessions.filter((session) => session !== victim);
    const rescuedId = await rescue;
    const elapsedMs = Math.round(performance.now() - killedMs);
    if (!rescuer || typeof rescuedId !== "number") return null;
    const recovery = { jobId: rescuedId, from: victim.name, to: rescuer.name, elapsedMs };
    this.#timeline.recoveries.push(recovery);
    return recovery;
  }

  /** Follows another tab that has started over. */
  async rejoinIfLost(): Promise<void> {
    const code = await this.store.ids.counters().then(
      () => null,
      (error) => error.code,
    );
    if (code === "STORE_LOST") await this.reset({ wipe: false });
  }

  async reset({ wipe } = { wipe: true }): Promise<void> {
    await this.draw();
    const resetting = this.#replaceStore(wipe);
    this.#resetting = resetting.catch(() => {});
    await resetting;
    await this.threeSessions();
  }

  async #replaceStore(wipe: boolean): Promise<void> {
    for (const session of this.sessions) session.terminate();
    this.sessions = [];
    this.#startedCount = 0;
    this.#timeline = new Timeline();
    for (const shown of document.querySelectorAll("output, #calls, #sessions, #error"))
      shown.replaceChildren();
    byId("burst").hidden = true;
    await this.store.db.close();
    if (wipe) await destroy(STORE_NAME);
    this.store = await openStore();
    this.#watch();
  }

  #watch(): void {
    this.store.db.subscribe(this.draw);
    byId<CounterfoilInspectorElement>("inspector").db = this.store.db;
  }
}
