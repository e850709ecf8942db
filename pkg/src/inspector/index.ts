import type { Counterfoil as QueueStore } from "../queue-types.js";
import type { Counterfoil } from "../types.js";
import { Inspector } from "./inspector.js";
import { ignoreSecondTaps } from "./second-tap.js";

/** `<counterfoil-inspector>`: a live view of one store. */
export interface CounterfoilInspectorElement extends HTMLElement {
  /**
   * The open store to show, or null for none. The element never closes it. A store from
   * `counterfoil/queue` is returned as it was given, so it lacks the numbering methods of this type.
   */
  get db(): Counterfoil | null;
  set db(db: Counterfoil | QueueStore | null);
}

declare global {
  interface HTMLElementTagNameMap {
    "counterfoil-inspector": CounterfoilInspectorElement;
  }
}

const TAG = "counterfoil-inspector";

// A server that renders the app imports this module too, and has no HTMLElement to extend.
if (typeof customElements !== "undefined" && !customElements.get(TAG)) {
  customElements.define(
    TAG,
    class extends HTMLElement implements CounterfoilInspectorElement {
      #root = this.attachShadow({ mode: "open" });
      #db: Counterfoil | null = null;
      #inspector: Inspector | null = null;

      constructor() {
        super();
        ignoreSecondTaps(this.#root);
        // A value assigned before this module loaded would hide the accessors below.
        const early = Object.getOwnPropertyDescriptor(this, "db");
        if (early) {
          Reflect.deleteProperty(this, "db");
          this.#db = early.value ?? null;
        }
      }

      get db(): Counterfoil | null {
        return this.#db;
      }

      set db(db: Counterfoil | QueueStore | null) {
        if (db != null && typeof db.subscribe !== "function") {
          throw new TypeError(`The db of <${TAG}> must be null or a store from "await open(name)".`);
        }
        if (db === this.#db) return;
        this.#db = (db as Counterfoil | null) ?? null;
        if (this.isConnected) this.connectedCallback();
      }

      connectedCallback(): void {
        this.#inspector?.stop();
        this.#inspector = new Inspector(this.#root, this.#db);
      }

      disconnectedCallback(): void {
        this.#inspector?.stop();
        this.#inspector = null;
      }
    },
  );
}
