import type { Counterfoil } from "../types.js";
import { button, note, patch, tag } from "./dom.js";
import { counters, documents } from "./numbering.js";
import { sessions, storage } from "./overview.js";
import { queues } from "./queues.js";
import styles from "./styles.css";
import type { Place, View } from "./view.js";

const VIEWS: Record<string, View> = {
  Sessions: sessions,
  Counters: counters,
  Documents: documents,
  Queues: queues,
  Storage: storage,
};

const POLL_MS = 2_000;
const MIN_REST_MS = 100;
/** After reading, rest this many times as long, so that a large audit cannot crowd out the app. */
const REST_FACTOR = 4;

/** Keeps a shadow root showing one store, until it is stopped. */
export class Inspector {
  #root: ShadowRoot;
  #place: Place = { view: "Sessions" };
  #readError = "";
  #writeError = "";
  #stopped = false;
  #stale = true;
  #wake = () => {};
  #endRest = () => {};
  #unsubscribe = () => {};

  constructor(root: ShadowRoot, db: Counterfoil | null) {
    this.#root = root;
    // A constructed sheet, unlike a <style> element, needs no 'unsafe-inline'.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(styles);
    root.adoptedStyleSheets = [sheet];
    if (db) {
      this.#paint([note("Reading…")]);
      this.#follow(db).catch((error) => this.#showReadError(error));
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
      const startedMs = performance.now();
      if (this.#isOnShow() && (this.#stale || VIEWS[place.view]?.polls)) await this.#read(db, place);
      if (this.#stopped || place !== this.#place) continue;

      const restMs = Math.max(MIN_REST_MS, (performance.now() - startedMs) * REST_FACTOR);
      await new Promise<void>((resolve) => {
        this.#endRest = resolve;
        setTimeout(resolve, restMs);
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
    // A closed <details> still gives its contents boxes, except in browsers older than checkVisibility.
    return !document.hidden && (host.checkVisibility?.() ?? host.getClientRects().length > 0);
  }

  async #read(db: Counterfoil, place: Place): Promise<void> {
    this.#stale = false;
    try {
      const body = await VIEWS[place.view]?.draw({
        db,
        status: await db.status(),
        place,
        go: (next) => this.#go(next),
        write: (action) => void this.#write(action),
      });
      if (place !== this.#place) return;
      this.#readError = "";
      this.#paint(body ?? []);
    } catch (error) {
      this.#showReadError(error);
    }
  }

  async #write(action: () => Promise<unknown>): Promise<void> {
    this.#writeError = await action().then(() => "", describeError);
    this.#markStale();
  }

  #go(place: Place): void {
    const otherView = place.view !== this.#place.view;
    this.#place = place;
    this.#writeError = "";
    if (otherView) {
      const hadFocus = this.#root.activeElement !== null;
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

  #showReadError(error: unknown): void {
    this.#readError = describeError(error);
    this.#paint([]);
  }

  #paint(body: Node[]): void {
    if (this.#stopped) return;
    const tabs = Object.keys(VIEWS).map((view) =>
      button(view, () => this.#go({ view }), { "aria-current": String(view === this.#place.view) }),
    );
    patch(this.#root, [
      tag("nav", { "aria-label": "Inspector" }, ...tabs),
      tag("div", { role: "alert" }, this.#readError || this.#writeError || null),
      tag("div", { class: "body" }, ...body),
    ]);
  }
}

function describeError(error: unknown): string {
  return error instanceof Error && "code" in error ? `${error.code}: ${error.message}` : String(error);
}
