// An exception that unwinds through the wasm, such as a trap or a stack overflow, runs no
// destructors and leaves its memory in any state. So that instance must never run again.

type Links = Record<string, unknown>;
type Link = (...given: unknown[]) => unknown;

/** What a stopped export gives. The glue may read it as a number or as a list of results. */
const NO_RESULTS: readonly unknown[] = [];
const resolved = Promise.resolve();

/** Stops one instance at the first such exception. Its imports heed it too: see scripts/build/factory.js. */
export class Guard {
  hasCrashed = false;
  cause: unknown;
  /** Called once, in a microtask, which is before a transaction can commit by itself. */
  onCrash?: () => void;
  #openEntries = 0;
  #isReportQueued = false;

  /**
   * Whether the instance crashed after the browser had stopped a script inside it. That runs no `finally`, and
   * so leaves an entry open. Ask from outside the wasm.
   */
  get wasStopped(): boolean {
    return this.hasCrashed && this.#openEntries > 0;
  }

  wrapExports(exports: Links): Links {
    return wrapFunctions(exports, (run) => (...given) => {
      if (!this.hasCrashed) {
        this.#openEntries++;
        try {
          return run(...given);
        } catch (cause) {
          if (!this.hasCrashed) this.cause = cause;
          this.hasCrashed = true;
        } finally {
          this.#openEntries--;
        }
      }
      this.reportCrash();
      return NO_RESULTS;
    });
  }

  /**
   * After an overflow the stack may have no room even for this, so the driver tries again from
   * higher up, and so does each later entry. Writes are sent only from an empty stack. Queueing
   * before each entry instead would cost a cached `next` a fifth of its speed in Firefox.
   */
  reportCrash(): void {
    if (this.#isReportQueued) return;
    resolved.then(() => this.onCrash?.());
    this.#isReportQueued = true;
  }

  /** An import may run the app's code, which may call in again and crash. The import must not return then. */
  throwIfCrashed(): void {
    if (this.hasCrashed) throw this.cause;
  }
}

function wrapFunctions(links: Links, wrap: (link: Link) => Link): Links {
  return Object.fromEntries(
    Object.entries(links).map(([name, link]) => [
      name,
      typeof link === "function" ? wrap(link as Link) : link,
    ]),
  );
}
