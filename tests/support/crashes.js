// Makes the wasm crash on cue.

/** Gives the tab `crash()`, which makes a built-in throw where the wasm expects no exception. */
export async function crashable(tab) {
  await tab.run(() => {
    globalThis.uncaught = [];
    addEventListener("error", ({ message }) => uncaught.push(message));
    addEventListener("unhandledrejection", ({ reason }) => uncaught.push(String(reason)));
    globalThis.crash = () => {
      const { normalize } = String.prototype;
      String.prototype.normalize = () => {
        throw new RangeError("out of room");
      };
      try {
        db.queue("any");
      } catch (error) {
        return error;
      } finally {
        String.prototype.normalize = normalize;
      }
    };
  });
  return tab;
}
