import { byId, element, show } from "../shared/dom.js";
import { colourOf } from "./names.js";
import type { Playground } from "./playground.js";

export const TODAYS_KEY = { year: new Date().getFullYear(), type: "A" };
const BURST_PER_SESSION = 20;

/** Each runs on real sessions, and gives back the lines of its result. */
export const examples: Record<string, (playground: Playground) => Promise<HTMLElement[]>> = {
  async numbering(playground) {
    if ((await playground.store.ids.counters()).length > 0) await startOver(playground, "counters at 1");
    const [a, b, c] = await playground.threeSessions();
    const turns = [
      [a, { year: 2016, type: "A" }],
      [b, { year: 2016, type: "A" }],
      [c, { year: 2016, type: "A" }],
      [a, { year: 2016, type: "B" }],
      [b, { year: 2016, type: "A" }],
      [c, { year: 2017, type: "A" }],
    ] as const;
    const drawn = [];
    const issued = [];
    for (const [session, key] of turns) drawn.push(await session.next(key));
    for (const [session, key] of turns) issued.push(await session.issue(key));
    return [line("Sequence", drawn.join(", ")), line("Series", issued.join(", "))];
  },

  async claiming(playground) {
    if ((await playground.store.jobs.list({ limit: 1 })).items.length > 0)
      await startOver(playground, "jobs at 1");
    const { jobs } = playground.store;
    await jobs.addMany([1, 2, 3, 4, 5].map((id) => ({ payload: `payload ${id}` })));
    for (const id of [1, 3, 5]) await (await jobs.claimById(id))?.complete();

    const [a, b, c] = await playground.threeSessions();
    const looped = [await a.claimFirstUnlocked(), await b.claimFirstUnlocked(), await c.claimFirstUnlocked()];
    await a.settle("release");
    await b.settle("release");
    const claimed = [await a.claim(), await b.claim(), await c.claim()];
    await c.claimById(2);
    return [
      line("NOWAIT loop", looped.map(String).join(", ")),
      line("SKIP LOCKED", claimed.map(String).join(", ")),
    ];
  },

  async burst(playground) {
    await playground.threeSessions();
    const naiveCounter = byId<HTMLInputElement>("naive").checked ? crypto.randomUUID() : null;
    const bursts = playground.sessions.map(async (session) => {
      const numbers = await (naiveCounter
        ? session.naiveBurst(naiveCounter, BURST_PER_SESSION)
        : session.burst(TODAYS_KEY, BURST_PER_SESSION));
      return numbers.map((number) => ({ number, colour: colourOf(session.name) }));
    });
    const taken = (await Promise.all(bursts)).flat().sort((a, b) => a.number - b.number);
    const repeats = taken.map(({ number }, index) => number === taken[index - 1]?.number);
    show(
      "burst-numbers",
      taken.map(({ number, colour }, index) => element(`${repeats[index] ? "s" : "span"}.${colour}`, number)),
    );
    byId("burst").hidden = false;
    const repeatCount = repeats.filter(Boolean).length;
    return [
      line("Numbers", taken.length),
      line("Duplicates", repeatCount, repeatCount > 0 ? "danger" : "good"),
    ];
  },

  async crash(playground) {
    const [first] = await playground.threeSessions();
    const victim = playground.sessions.find(({ heldJobId }) => heldJobId !== null) ?? first;
    if (victim.heldJobId === null && (await victim.claim()) === null) {
      await playground.addJob(victim);
      await victim.claim();
    }
    const recovery = await playground.kill(victim);
    if (!recovery) return [line("Killed", `${victim.name}, which held no job`, "warning")];
    if ("refusal" in recovery) return [line("Not recovered", recovery.refusal, "danger")];
    return [
      line(`Job ${recovery.jobId}`, `${recovery.from} to ${recovery.to}`),
      line("Recovered in", `${recovery.elapsedMs} ms`),
    ];
  },
};

async function startOver(playground: Playground, start: string): Promise<void> {
  await playground.startOver();
  byId("notice").textContent = `Started over with an empty store, since this example starts its ${start}.`;
}

function line(label: string, value: string | number, tone = "good"): HTMLElement {
  return element("span", `${label} `, element(`b.${tone}`, value));
}
