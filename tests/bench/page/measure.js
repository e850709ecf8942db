// What every workload shares: its values, its stores' names and its stopwatch.

export const uniqueName = () => `bench-${crypto.randomUUID()}`;

const texts = Array.from({ length: 997 }, () =>
  btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(141)))),
);
let served = 0;

/** About 200 bytes. Random, so that no browser compresses it away. */
export const value = () => ({ note: texts[served++ % texts.length], total: served });

export const jobs = (count, options = () => ({})) =>
  Array.from({ length: count }, (_, index) => ({ payload: value(), ...options(index) }));

export const times = (count, task) => Promise.all(Array.from({ length: count }, task));

/** Calls a second, with `callers` loops that each await one call before the next. */
export async function rateOf(call, { callers = 1, forMs }) {
  let count = 0;
  const start = performance.now();
  await times(callers, async () => {
    for (; performance.now() - start < forMs; count++) await call();
  });
  return (count * 1000) / (performance.now() - start);
}

/** Calls a second by the median call's own time, with a rest before each, as at a real till. */
export async function restedRateOf(call, { count, restMs }) {
  const times = [];
  while (times.length < count) {
    await untilClock(Date.now() + restMs);
    times.push(await msOf(call));
  }
  return 1000 / median(times);
}

export async function msOf(task) {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

export const untilClock = (timeMs) =>
  new Promise((resolve) => setTimeout(resolve, Math.max(0, timeMs - Date.now())));

export const eventOf = (target, name) =>
  new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

/** Starts a 1 ms timer. Gives a function that stops it, and tells the longest gap between its turns. */
export function watchPauses() {
  let [last, longest] = [performance.now(), 0];
  const turn = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(turn, 1);
  return () => {
    turn();
    clearInterval(timer);
    return longest;
  };
}

export const median = (samples) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
