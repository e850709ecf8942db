// Time that passes only when a test says so, however slow the machine is.

/**
 * Stops the steady clock and the timers of a tab or worker, and gives it `passTime(elapsedMs)`, which
 * moves them on. Timers set earlier run as before, so do this before the store opens. `Date` is left alone.
 */
export async function holdClock(context) {
  await context.run(() => {
    let nowMs = Math.ceil(performance.now());
    const timers = new Set();
    performance.now = () => nowMs;
    globalThis.setTimeout = (fire, delayMs = 0) => {
      const timer = { fire, dueMs: nowMs + delayMs };
      timers.add(timer);
      return timer;
    };
    globalThis.clearTimeout = (timer) => timers.delete(timer);
    globalThis.passTime = (elapsedMs) => {
      nowMs += elapsedMs;
      for (const timer of [...timers]) if (timer.dueMs <= nowMs && timers.delete(timer)) timer.fire();
    };
  });
  return context;
}
