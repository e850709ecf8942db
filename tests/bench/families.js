// Adding and draining 10,000 jobs that wait for others: the main thread's longest pause.

async function pausesInPage(shape) {
  const { jobs, uniqueName, watchPauses } = await import("/tests/bench/page/measure.js");
  const queue = (await (await import("counterfoil")).open(uniqueName())).queue("family");
  // Ids begin at 1, so a job's index is the id of the one before it.
  const family = jobs(10_001, (index) => index > 0 && { after: [shape === "chain" ? index : 1] });
  // The call copies its arguments before it returns.
  const adding = queue.addMany(family);
  const longestPauseMs = watchPauses();
  await adding;
  const { done } = await queue.drain(({ id }) => id, { concurrency: 16 });
  if (done !== family.length) throw new Error(`The ${shape} ran ${done} jobs`);
  return longestPauseMs();
}

export async function families({ newTab, rounds, record }) {
  for (let round = 0; round < Math.min(rounds, 3); round++) {
    for (const shape of ["chain", "fan"]) {
      const tab = await newTab();
      record(`longest ${shape} ms`, await tab.run(pausesInPage, shape));
      await tab.close();
    }
  }
}
