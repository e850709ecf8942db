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

/**
 * Holds back each timer of 30 to 59 seconds, which is a request's time limit. The tab gets `limitsMs`,
 * which lists them, and `endLimits()`, which fires them. Other timers run as usual.
 */
export function holdRequestLimits(context) {
  return context.run(() => {
    const [startTimer, stopTimer, held] = [setTimeout, clearTimeout, new Set()];
    globalThis.limitsMs = [];
    globalThis.setTimeout = (fire, delayMs, ...rest) => {
      if (!(delayMs >= 30_000 && delayMs < 59_000)) return startTimer(fire, delayMs, ...rest);
      limitsMs.push(delayMs);
      held.add(fire);
      return fire;
    };
    globalThis.clearTimeout = (timer) => held.delete(timer) || stopTimer(timer);
    globalThis.endLimits = () => {
      for (const fire of [...held]) if (held.delete(fire)) fire();
    };
  });
}
