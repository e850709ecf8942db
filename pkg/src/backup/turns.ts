// Keeps long work from holding the main thread, or the store.

/** A third of the 50 ms after which a page feels stuck. */
const SLICE_MS = 15;
/** Shorter rests are saved up, since a hidden tab's timers fire once a second at best. */
const SHORTEST_REST_MS = 30;

export class Turns {
  #sliceEndMs = 0;
  #restOwedMs = 0;

  /**
   * Lets other tasks run once this one has used its time slice. It yields through a message, because
   * timers can be throttled.
   */
  async yieldIfDue(): Promise<void> {
    if (performance.now() < this.#sliceEndMs) return;
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
    port1.close();
    this.#sliceEndMs = performance.now() + SLICE_MS;
  }

  /** A rest that runs over counts towards the next ones. */
  async rest(durationMs: number): Promise<void> {
    this.#restOwedMs += durationMs;
    if (this.#restOwedMs < SHORTEST_REST_MS) return;
    const startMs = performance.now();
    await new Promise((resolve) => setTimeout(resolve, this.#restOwedMs));
    this.#restOwedMs -= performance.now() - startMs;
  }
}
