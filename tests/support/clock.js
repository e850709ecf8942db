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
 * Passes a second at a time in `asker`, whose clock is held, until it has asked `holder` this often
 * whether it is still there. Time stands still while an ask awaits its answer.
 */
export async function exchangeAsks(asker, holder, count) {
  for (const tab of [asker, holder]) {
    await tab.run(() => {
      const { postMessage } = BroadcastChannel.prototype;
      globalThis.broadcasts = 0;
      BroadcastChannel.prototype.postMessage = function (message) {
        broadcasts++;
        postMessage.call(this, message);
      };
    });
  }
  for (let ask = 1; ask <= count; ask++) {
    await asker.waitFor((ask) => broadcasts >= ask || passTime(1_000), ask);
    await holder.waitFor((ask) => broadcasts >= ask, ask);
  }
}
