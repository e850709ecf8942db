import { seededRandom } from "./random.js";

export const sessionCount = 3;
const slotCount = 2;

/**
 * Random interleavings that share one order of session deaths, so that closing one tab serves them
 * all. Each has its own jobs, and a list of steps before the first death and after each one.
 *
 * A step names a session and one of its slots. It acts as `whenFree` says if the slot holds no
 * claim, and as `whenHeld` says if it does.
 */
export function randomRound(seed, size) {
  const random = seededRandom(seed);
  const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const deaths = times(1 + random(2), () => random(sessionCount));
  const interleavings = times(size, (index) => {
    const priorities = times(2 + random(6), () => (random(4) === 0 ? 1 : 0));
    const step = () => ({
      session: random(sessionCount),
      slot: random(slotCount),
      whenFree: random(2) ? "claim" : "claimById",
      whenHeld: random(2) ? "complete" : "release",
      // Sometimes one past the last job.
      id: 1 + random(priorities.length + 1),
    });
    return {
      name: `${seed}.${index}`,
      priorities,
      acts: times(deaths.length + 1, () => times(3 + random(9), step)),
    };
  });
  return { deaths, interleavings };
}

/**
 * Plays one interleaving's steps on a system that has `claim`, `claimById`, `complete` and `release`,
 * and writes each outcome into `trace`. `held` is the set of slots that hold a claim.
 */
export async function playAct(system, name, steps, { held, trace }) {
  for (const { session, slot, whenFree, whenHeld, id } of steps) {
    const place = `${session}/${slot}`;
    const action = held.delete(place) ? whenHeld : whenFree;
    const outcome = await system[action]({ name, session, slot, id });
    if (outcome?.id) held.add(place);
    trace.push({ place, action, ...(action === "claimById" && { id }), outcome });
  }
}

export const newPlay = () => ({ held: new Set(), trace: [] });

export function recordDeath(session, { held, trace }) {
  const lost = Array.from({ length: slotCount }, (_, slot) => held.delete(`${session}/${slot}`));
  trace.push({ place: String(session), action: "death", outcome: lost.includes(true) ? "holding" : "idle" });
}
