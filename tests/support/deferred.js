/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}
