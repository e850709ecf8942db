import type { Counterfoil, Halt, Status } from "../types.js";
import { chains } from "./chains.js";
import { counters } from "./counters.js";
import { reveal } from "./detail.js";
import { documents } from "./documents.js";
import { button, type Content, note, tag } from "./dom.js";
import { haltWarning } from "./halts.js";
import { sessions, storage } from "./overview.js";
import { patch } from "./patch.js";
import { queues } from "./queues.js";
import styles from "./styles.css";
import type { Context, Place, View } from "./view.js";

const VIEWS: Record<string, View> = {
  Sessions: sessions,
  Counters: counters,
  Documents: documents,
  Chains: chains,
  Queues: queues,
  Storage: storage,
};

const POLL_MS = 2_000;
/** After reading, rest this many times as long, so that a large audit cannot crowd out the app. */
const REST_FACTOR = 4;
const MIN_REST_MS = 100;
/**
 * The longest rest for a view that is not costly. Such a view is slow only when it has waited for
 * another tab, and that needs no longer rest.
 */
const MAX_REST_MS = 500;

/** Keeps a shadow root showing one store, until it is stopped. */
export class Inspector {
  #root: ShadowRoot;
  #viewNames: string[];
  #place: Place = { view: "Sessions" };
  #paintedDetail: Place["detail"];
  #queuesSeen = new Map<string, Status["queues"][number]>();
  #halt: Halt | undefined;
  #readErrors = new Set<string>();
  #writeError = "";
  #paintedWriteError = "";
  /** Null during a write, and new after it. Only buttons that were drawn under the present one may write. */
  #writePermit: object | null = {};
  /** What `remember` has read since the person last moved. */
  #remembered = new Map<string, Promise<unknown>>();
  #stopped = false;
  #stale = true;
  #wake = () => {};
  #endRest = () => {};
  #unsubscribe = () => {};

  constructor(root: ShadowRoot, db: Counterfoil | null) {
    this.#root = root;
    const hasNumbering = db !== null && "series" in db;
    this.#viewNames = Object.keys(VIEWS).filter((name) => hasNumbering || !VIEWS[name].needsNumbering);
    // A constructed sheet, unlike a <style> element, needs no 'unsafe-inline'.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    root.adoptedStyleSheets = [sheet];
    if (db) {
      this.#paint([note("Reading…")]);
      this.#follow(db).catch((error) => {
        this.#readErrors = new Set([describeError(error)]);
        this.#paint([]);
      });
    } else {
      root.replaceChildren(
        tag("div", { class: "body" }, note("Set this element's db property to an open store.")),
      );
    }
  }

  stop(): void {
    this.#stopped = true;
    this.#unsubscribe();
    this.#endRest();
    this.#wake();
  }

  async #follow(db: Counterfoil): Promise<void> {
    this.#unsubscribe = db.subscribe(() => this.#markStale());
    while (!this.#stopped) {
      const place = this.#place;
      const view = VIEWS[place.view];
      const drawMs = this.#isOnShow() && (this.#stale || view.polls) ? await this.#read(db, place) : 0;
      if (this.#stopped || place !== this.#place) continue;

      const restMs = Math.max(MIN_REST_MS, drawMs * REST_FACTOR);
      await new Promise<void>((resolve) => {
        this.#endRest = resolve;
        setTimeout(resolve, view.isCostly ? restMs : Math.min(restMs, MAX_REST_MS));
      });
      if (this.#stopped || this.#stale) continue;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
    }
  }

  /** An inspector in a background tab or a closed panel costs the app no reads. */
  #isOnShow(): boolean {
    const { host } = this.#root;
    // Prefer checkVisibility, because the contents of a closed <details> still have boxes in browsers
    // that support it.
    return !document.hidden && (host.checkVisibility?.() ?? host.getClientRects().length > 0);
  }

  /**
   * Draws a place, and returns how long that took. The `status` read before it is not timed, as it may
   * wait for the store.
   */
  async #read(db: Counterfoil, place: Place): Promise<number> {
    this.#stale = false;
    const errors = new Set<string>();
    const permit = this.#writePermit;
    const attempt: Context["attempt"] = (read) =>
      read().catch((error) => void errors.add(describeError(error)));
    const status = await attempt(() => this.#readStatus(db));
    this.#halt = status?.halted;
    const startedMs = performance.now();
    const body =
      status &&
      (await attempt(() =>
        VIEWS[place.view].draw({
          db,
          status,
          place,
          attempt,
          go: (next) => this.#go(next),
          change: (changes) => this.#go({ ...this.#place, ...changes(this.#place) }),
          redirect: (next) => place === this.#place && this.#go(next),
          remember: (key, read) => this.#remember(key, read),
          write: (action) => permit && permit === this.#writePermit && this.#write(action),
        }),
      ));
    if (place === this.#place) {
      this.#readErrors = errors;
      this.#paint(body ?? []);
    }
    return performance.now() - startedMs;
  }

  /**
   * Reads the status, and adds the queues seen earlier. `status` omits a queue whose root record is
   * damaged, and keeping it listed lets its error show.
   */
  async #readStatus(db: Counterfoil): Promise<Status> {
    const status = await db.status();
    for (const queue of status.queues) this.#queuesSeen.set(queue.name, queue);
    return { ...status, queues: [...this.#queuesSeen.values()] };
  }

  #remember<T>(key: string, read: () => Promise<T>): Promise<T> {
    const remembered = this.#remembered;
    const reading = (remembered.get(key) as Promise<T> | undefined) ?? read();
    remembered.set(key, reading);
    reading.catch(() => remembered.delete(key));
    return reading;
  }

  async #write(action: () => Promise<string | null>): Promise<void> {
    this.#writePermit = null;
    this.#paintedWriteError = "";
    const problem = (await action().catch(describeError)) ?? "";
    this.#writePermit = {};
    this.#go({ ...this.#place });
    this.#writeError = problem;
  }

  /** Moves to a place and reads it at once, skipping any rest, since a person is waiting. */
  #go(place: Place): void {
    const otherView = place.view !== this.#place.view;
    this.#place = place;
    this.#writeError = "";
    this.#remembered = new Map();
    if (otherView) {
      const hadFocus = this.#root.activeElement !== null;
      this.#readErrors = new Set();
      this.#paint([note("Reading…")]);
      // The button that led here may have gone with the old view.
      if (hadFocus) this.#root.querySelector<HTMLElement>("[aria-current=true]")?.focus();
    }
    this.#markStale();
    this.#endRest();
  }

  #markStale(): void {
    this.#stale = true;
    this.#wake();
  }

  #paint(body: Content[]): void {
    if (this.#stopped) return;
    const tabs = this.#viewNames.map((view) =>
      button(view, () => this.#go({ view }), { "aria-current": String(view === this.#place.view) }),
    );
    const problems = [this.#writeError, ...this.#readErrors].filter(Boolean).join("\n");
    const focusedDetail = this.#root.activeElement?.closest(".detail");
    const openerOfDetail = this.#root.querySelector<HTMLElement>("td [aria-pressed=true]");
    patch(this.#root, [
      tag(
        "div",
        { class: "frame" },
        tag("nav", { "aria-label": "Inspector" }, ...tabs),
        tag("div", { role: "status" }, this.#halt && haltWarning(this.#halt)),
        tag("div", { role: "alert" }, problems || null),
        tag("div", { class: "body", tabindex: "-1" }, ...body),
      ),
    ]);
    if (focusedDetail?.isConnected === false) openerOfDetail?.focus();
    this.#revealNewDetail();
    // A refusal is drawn at the top, which may be far from the button that was pressed.
    if (this.#writeError && this.#writeError !== this.#paintedWriteError) {
      this.#root.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
    }
    this.#paintedWriteError = this.#writeError;
  }

  #revealNewDetail(): void {
    const pane = this.#root.querySelector(".detail");
    if (!pane || this.#place.detail === this.#paintedDetail) return;
    this.#paintedDetail = this.#place.detail;
    reveal(pane);
  }
}

function describeError(error: unknown): string {
  return error instanceof Error && "code" in error ? `${error.code}: ${error.message}` : String(error);
}
