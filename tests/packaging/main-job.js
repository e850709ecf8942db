/** Numbers per key and claims, on two sessions. Gives what happened, as plain data. */
export async function mainJob({ open, destroy, CounterfoilError }) {
  const sessions = [await open("main-job"), await open("main-job")];
  const keys = [
    [2016, "A"],
    [2016, "A"],
    [2016, "A"],
    [2016, "B"],
    [2016, "A"],
    [2017, "A"],
  ];
  const numbers = [];
  const texts = [];
  for (const [index, [year, type]] of keys.entries()) {
    const db = sessions[index % 2];
    const by = ["year", "type"];
    numbers.push(await db.sequence("ids", { by }).next({ year, type }));
    texts.push(
      (await db.series("invoices", { by, format: "{year}/{type}/{n:3}" }).issue({ year, type })).text,
    );
  }

  const [mine, theirs] = sessions.map((db) => db.queue("jobs"));
  await mine.addMany([{ payload: "first" }, { payload: "second" }]);
  const claims = [await mine.claim(), await theirs.claim(), await theirs.claim()];
  const refusal = await theirs.claimById(1).catch((error) => error instanceof CounterfoilError && error.code);
  await claims[0].release();
  await claims[1].complete();
  const { done } = await theirs.drain(() => {});

  await Promise.all(sessions.map((db) => db.close()));
  await destroy("main-job");
  return { numbers, texts, claimed: claims.map((claim) => claim?.payload ?? null), refusal, drained: done };
}

export const expected = {
  numbers: [1, 2, 3, 1, 4, 1],
  texts: ["2016/A/001", "2016/A/002", "2016/A/003", "2016/B/001", "2016/A/004", "2017/A/001"],
  claimed: ["first", "second", null],
  refusal: "LOCKED",
  drained: 1,
};
