// What the benchmark reports: each row's figure, its ratio to a peer, and the target that it is held to.

const atLeast = (least) => ({ text: `${least}× or more`, holds: ({ ratio }) => ratio >= least });
const atMost = (most) => ({ text: `${most}× or less`, holds: ({ ratio }) => ratio <= most });
const within = (most, unit) => ({ text: `${most}${unit} or less`, holds: ({ value }) => value <= most });

/** `ours` and `theirs` are the labels under which the parts record their samples. */
const row = (unit) => (work, ours, peer, theirs, target) => ({ work, unit, ours, peer, theirs, target });
const [rate, time, count, bytes] = ["/s", " ms", "", " bytes"].map(row);
const besideDexie = (work, ours, least) => rate(work, ours, "Dexie", `${ours} dexie`, atLeast(least));
const cold = (work, ours) => time(work, ours, "Dexie", `${ours} dexie`, atMost(2));
const handover = (work, ours) => time(work, ours, undefined, undefined, within(100, " ms"));
const sync = (kind, work, cost, peer, target) =>
  kind(work, `connected ${cost}`, peer, `enqueued ${cost}`, target);

/** The rows of docs/performance.md. */
export const pageRows = [
  besideDexie("A sale, one caller", "sale 1", 1.25),
  rate("The same sale", "sale 1", "SQLite", "sale 1 sqlite", atLeast(0.75)),
  besideDexie("A sale, 64 callers", "sale 64", 10),
  besideDexie("A sale in a hash chain", "chained 1", 1.25),
  rate("`next`, one caller", "next 1", "raw IndexedDB", "next 1 raw", atLeast(0.8)),
  besideDexie("Jobs, one handler", "drain 1", 1.2),
  besideDexie("Jobs, 16 handlers", "drain 16", 8),
  besideDexie("Jobs of three steps", "steps", 1),
  handover("A crashed tab's job runs in another", "crash job ms"),
  cold("A page's first sale", "later 1x number"),
  bytes("Disk for a sale and its job", "bytes a sale"),
  sync(rate, "A connected sale", "sale", "`enqueue`"),
  sync(time, "A connected sale, until delivered", "delivery ms", "`sender`"),
  sync(rate, "A backlog of 10,000 goes up", "backlog", "`sender`", atLeast(10)),
];

/** The rows that are only printed. */
export const furtherRows = [
  sync(count, "Requests of a connected sale", "sale requests", "`enqueue`", atMost(1)),
  sync(count, "The same, until delivered", "delivery requests", "`sender`"),
  besideDexie("A sale after a rest, among 10 counters", "rested", 1.25),
  rate("A sale, 64 callers", "sale 64", "SQLite", "sale 64 sqlite", atLeast(3)),
  rate("The same", "sale 64", "SQLite, grouped by hand", "sale 64 sqlite grouped"),
  besideDexie("A sale until its job is done", "sale done", 1.25),
  besideDexie("A sale in a hash chain, 64 callers", "chained 64", 6),
  rate("The same", "chained 64", "the app's own `link`", "chained 64 own link", atLeast(1)),
  besideDexie("A bare `issue`, one caller", "issue 1", 1.4),
  besideDexie("A bare `issue`, 64 callers", "issue 64", 10),
  rate("`next`, 64 callers", "next 64", "raw IndexedDB", "next 1 raw", atLeast(25)),
  rate("`next` with `cache: 1000`", "next cached", "raw IndexedDB", "next 1 raw", atLeast(100)),
  besideDexie("Jobs in batches of 100", "batches", 25),
  rate("Jobs with groups and results, 16 handlers", "drain 16 groups", "Dexie", "drain 16 dexie", atLeast(3)),
  besideDexie("`issue` in 4 tabs", "issue 4 tabs", 1),
  besideDexie("Jobs in 4 tabs", "drain 4 tabs", 1),
  ...["issue", "drain"].map((call) =>
    row("%")(`The slowest tab's share, \`${call}\``, `${call} 4 tabs least share`, undefined, undefined, {
      text: "half an even share",
      holds: ({ value }) => value >= 12.5,
    }),
  ),
  time("`add`, to a handler in another tab", "wake-up ms", "a raw commit", "raw commit ms", atMost(5)),
  handover("A closed tab's job runs in another", "close job ms"),
  time("The same", "close job ms", "a bare lock", "close lock ms", atMost(3)),
  time("A crashed tab's job runs in another", "crash job ms", "a bare lock", "crash lock ms", atMost(3)),
  cold("A page's first sale, in a new store", "first 1x number"),
  cold("The same, with the CPU slowed 4×", "first 4x number"),
  cold("The queue entry's first job", "later 1x job"),
  cold("The same, in a new store", "first 1x job"),
  cold("The same, with the CPU slowed 4×", "first 4x job"),
  time("`backUp` of 100,000 documents", "backUp ms", "dexie-export-import", "export dexie ms", atMost(1)),
  time("`restore` of them", "restore ms", "dexie-export-import", "import dexie ms", atMost(1)),
  rate("Sales in another tab during a backup", "sales in backup", "the usual", "sales alone", atLeast(0.5)),
  ...["backUp", "restore"].flatMap((call) => [
    time(`Longest pause, \`${call}\` of 1,000,000`, `longest ${call} ms`),
    row(" MB")("Its peak memory", `${call} large MB`, "that of 100,000", `${call} small MB`, atMost(1.5)),
  ]),
];
