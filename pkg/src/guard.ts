// An exception that unwinds through the wasm, such as a trap or a stack overflow, runs no
// destructors and leaves its memory in any state. So that instance must never run again.

type Links = Record<string, unknown>;
type Link = (...given: unknown[]) => unknown;

/**
 * What an export returns after a crash. wasm-bindgen's glue may read it as a number or as a list of
 * results.
 */
const NO_RESULTS: readonly unknown[] = [];
const resolved = Promise.resolve();

/**
 * Stops an instance of the wasm at its first such exception. The instance's imports check the guard too:
 * see scripts/build/factory.js.
 */
export class Guard {
  hasCrashed = false;
  cause: unknown;
  /** Called once after a crash. It runs in a microtask, so before any transaction can commit by itself. */
  onCrash?: () => void;
  #openEntries = 0;
  #isReportQueued = false;

  /**
   * Whether the instance crashed after the browser had stopped a script inside it. A stopped script runs
   * no `finally`, so `#openEntries` stays above zero. Read this only while no call into the wasm is
   * running.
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
   * Queues `onCrash`. After a stack overflow even this call may fail, so the driver repeats it from
   * higher up the stack, and so does each later call into the wasm. Writes are sent only from an empty
   * stack, where this call has room. Queueing a microtask before every call instead would slow a cached
   * `next` by a fifth in Firefox.
   */
  reportCrash(): void {
    if (this.#isReportQueued) return;
    resolved.then(() => this.onCrash?.());
    this.#isReportQueued = true;
  }

  /**
   * Keeps an import from returning into a crashed instance. An import may run the app's code, which may
   * call the wasm again and crash it.
   */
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
