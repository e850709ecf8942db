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
