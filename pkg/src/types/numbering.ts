import type { Chain, LinkStub } from "./chain.js";
import type { Closing, ClosingOptions, Run } from "./closing.js";
import type { ErrorCode, InTransaction, Key, Page, Paging } from "./common.js";
import type { AddOptions, Queue } from "./queue.js";
import type { NumberRange, RangeSource } from "./ranges.js";
import type { AnyFields, GivenKey, KeyAnd, Loose, PartialKey } from "./unexported.js";

export interface SeriesOptions<F extends string = AnyFields> {
  /** The fields of the key. Each distinct key counts on its own. */
  by?: readonly F[];
  /** A new counter's first number. Default 1. */
  start?: number;
  /** The highest number allowed; after it, EXHAUSTED. */
  max?: number;
  /**
   * Counts each period separately. Their labels look like "2026", "FY2026" (named for its first
   * year), "2026-Q1", "2026-03", "2026-W01" (ISO weeks) and "2026-03-31".
   */
  period?: "year" | "fiscalYear" | "quarter" | "month" | "week" | "day";
  /** The fiscal year's first day, as "MM-DD". Default "01-01". */
  fiscalYearStart?: string;
  /**
   * The IANA zone that decides which day a moment falls on. If left out, the device's zone is stored
   * at first use. A series with both `ranges` and `period` must name one.
   */
  timeZone?: string;
  /**
   * The template of a document's text, such as "INV-{YYYY}-{n:5}". Tokens: {n}; a key field or an
   * extra by its name; {YYYY}, {YY}, {MM}, {DD}, {Q}; {M} and {D} with no padding; {MMM} for JAN to DEC;
   * {GGGG} and {WW} for ISO weeks; {FQ} for the quarter of the fiscal year; {FY} and {FYEND} for the
   * years in which that starts and ends, shortened as {FY:2} and {FYEND:2}. A width, as in {n:5} or
   * {till:2}, pads and never truncates. {{ and }} print braces. A template that could print two
   * documents alike is refused. The default joins period, key and number with "-".
   */
  format?: string;
  /**
   * Fields that the format prints but that do not pick the counter: a prefix, a check digit. One with a
   * width, as {check:1}, is exactly that wide.
   */
  extras?: readonly string[];
  /** "HH:MM" on the wall clock of the series' zone. A moment before it belongs to the day before. */
  dayStartsAt?: string;
  /**
   * `issue` rejects with DATE_SUSPECT when its day is more than this many days after the latest in the whole
   * series. It also narrows the clock guard's 360 days, for `seal` too.
   */
  maxDaysAhead?: number;
  /** The most code points in a text. A longer one rejects with LIMIT_EXCEEDED and uses no number. */
  maxLength?: number;
  /** Keeps dates in number order: one earlier than the counter's latest is OUT_OF_ORDER. Default false. */
  chronological?: boolean;
  /**
   * Lets devices share the series while offline, by issuing only numbers that a server granted.
   * With `true` you call `grant`; a `RangeSource` is asked automatically.
   */
  ranges?: true | RangeSource;
  /**
   * How the series changes from a given day, oldest first. It stays one series, with one set of refs, seals and
   * texts. A document goes by the entry in force on its day, and while the period stays, its counter runs on.
   * The store keeps the entries, and a handle that lacks the later ones follows them all the same.
   * One whose entries differ gets CONFLICT once a document has used the stored entry.
   */
  changes?: readonly SeriesChange[];
  /** Every issue adds a link to this chain, in the same commit. The chain's `by` must be among the series' own. */
  chain?: Chain;
}

/** What an entry leaves out stays as it was. */
interface SeriesChange
  extends Pick<
    SeriesOptions,
    "format" | "fiscalYearStart" | "timeZone" | "dayStartsAt" | "extras" | "start"
  > {
  /** The first day, as in "2027-07-01". A store that has documents from that day on starts the day after its latest. */
  from: string;
  /** Null ends the resets. */
  period?: NonNullable<SeriesOptions["period"]> | null;
}

/**
 * A day, as in "2026-03-31", or a moment, as a Date or an ISO timestamp that has an offset. A Date at the
 * midnight of another day than the one that it falls on in the series is refused as ambiguous.
 */
export type DocumentDate = Date | string;

/** Names a period. With neither field, it is the current one. */
export interface When {
  /** Any date within the period. */
  date?: DocumentDate;
  /** The period's label. */
  period?: string;
}

/**
 * A queue that gets a job in the same commit, with the document as its payload. Unless `group` says
 * otherwise, a document's jobs run in order, so its void follows its issue. A replayed issue adds no
 * job, and a second void adds one only if the void has had none.
 */
export type Enqueue<D = unknown, F extends string = AnyFields> =
  | QueueOf<D, F>
  | ({ queue: QueueOf<D, F> } & Loose<Pick<AddOptions, "priority" | "delayMs" | "runAt" | "group">>);

/** A queue whose payload may be the document: untyped, a union with it, or some of its fields. */
// biome-ignore lint/suspicious/noExplicitAny: `add` checks the payload, and the result may be of any type.
type QueueOf<D, F extends string> = string | (Queue<any, any> & { add(payload: Doc<D, F>): unknown });

/** What decides a document's text. */
interface PeekOptions<F extends string> extends InTransaction {
  /** Decides the period and the date in the text. Default: now. */
  date?: DocumentDate;
  /** A value for each of the series' `extras`. The function must be pure: it may run more than once. */
  extras?: Extras | ((draft: Omit<Draft<F>, "text" | "extras">) => Extras);
  /** A person has confirmed the date, so it is not DATE_SUSPECT. The clock guard then counts from it. */
  confirmDate?: boolean;
}

export interface IssueOptions<D = unknown, F extends string = AnyFields> extends PeekOptions<F> {
  /** The document's content: any value that IndexedDB can hold, even a Blob. Later changes to it are not seen. */
  data?: D;
  /**
   * The part that a customer may ask to have erased. No `link` sees it, so no hash covers it. `erase` takes
   * it alone, and `amend` can replace it, in a chained document too.
   */
  personal?: unknown;
  /**
   * In place of `data`: builds it from the final number, for a QR code or a payment reference. Not called
   * on a replay. A throw rejects that call with what was thrown, and spends nothing. The rules for a
   * chain's `link` apply to it.
   */
  compose?(draft: Draft<F>): D | Promise<D>;
  /**
   * Your own id for the document. Issuing it again gives the original back, whatever the new `date`, so
   * retries are harmless. CONFLICT if the key, `data` or `personal` differs, or the original was pruned.
   */
  ref?: string;
  enqueue?: Enqueue<D, F>;
}

/** A numbered document. */
export interface Doc<D = unknown, F extends string = AnyFields> {
  series: string;
  key: Key<F>;
  /** The period's label, or null in a series without periods. */
  period: string | null;
  number: number;
  /** The number as printed, unique within the series. */
  text: string;
  /** "YYYY-MM-DD", in the time zone of the series. */
  date: string;
  /** When it was written, by the device's clock. */
  issuedAt: Date;
  ref: string | null;
  /** Undefined, whatever `D` is, if it was issued with none or `erase` has taken it. */
  data: D;
  /** Only if it was given one, and has not been erased. */
  personal?: unknown;
  voided: { reason: string; at: Date; misdated?: true; link?: LinkStub } | null;
  /** Only if it was issued in a chain. */
  link?: LinkStub;
  /** Only in a series that has `extras`. */
  extras?: Extras;
  /** The latest amendment, and how many there have been. */
  amended?: { reason: string; at: Date; count: number };
  /** Its `personal` is then gone, or its `data` if it had no `personal`. */
  erased?: { reason: string; at: Date };
}

/** A value for each of a series' `extras`. */
export type Extras = Record<string, string | number>;

/** A document that is about to be stored. */
export type Draft<F extends string = string> = Pick<
  Doc<unknown, F>,
  "series" | "key" | "period" | "number" | "text" | "date" | "issuedAt" | "ref" | "extras"
>;

/** A document's counter and number. */
export interface DocParts<F extends string = AnyFields> {
  key?: Key<F>;
  /** Default: the current period. */
  period?: string;
  number: number;
}

/**
 * A document's text, in which case, stray spaces and other scripts' digits are forgiven; or its ref; or
 * its parts. A whole document must be of this series and have its text.
 */
export type DocLocator<F extends string = AnyFields> = string | { ref: string } | DocParts<F>;

/** A locator as calls take it: a text or ref of digits may be a number, and a reply's fields may be null. */
type Which<F extends string, DeviceField extends string> =
  | DocLocator<F>
  | number
  | { ref: string | number | null }
  | Loose<Omit<DocParts<F>, "key"> & { key?: GivenKey<F, DeviceField> }>
  | Doc<unknown, F>;

/** Narrows a call to some counters. */
export interface CounterFilter<F extends string = AnyFields> {
  /** The whole key, or its first fields in the order of `by`. */
  key?: PartialKey<F>;
  period?: string;
}

/** Narrows a call to some documents. `from` and `to` are the first and last day wanted. */
export interface ListFilter<F extends string = AnyFields> extends CounterFilter<F> {
  from?: DocumentDate;
  to?: DocumentDate;
}

/** A spreadsheet's cell. The objects are ExcelJS's formulas, rich texts, links and errors. */
type Cell =
  | string
  | number
  | boolean
  | Date
  | null
  | undefined
  | { formula: string }
  | { sharedFormula: string }
  | { richText: unknown }
  | { hyperlink: string }
  | { error: string };

/** A row of `import` whose fields have their exact names. */
interface ImportRow<D, F extends string> {
  text: Cell;
  /** Also as ledgers spell it, such as "31/03/2026", "31-Mar-26" or a serial number. */
  date?: Cell;
  ref?: Cell;
  data?: D;
  personal?: unknown;
  /** `{ reason }`, a flag such as true, "yes" or 0, or a status such as "Cancelled". */
  voided?: Loose<{ reason: string; at?: DocumentDate; misdated?: boolean }> | Cell;
  key?: Key<F>;
  period?: Cell;
  number?: Cell;
}

type Unreadable<F extends string> = {
  /** Absent unless the call met documents whose file the browser has lost. */
  unreadable?: { key: Key<F>; period: string | null; number: number }[];
};

/**
 * Gapless numbers: each is committed together with its document. `DeviceField` is the field that the keys
 * of a connected store may leave out.
 */
export interface Series<D = unknown, F extends string = AnyFields, DeviceField extends string = never> {
  /** Stores a document under the next number. `replayed` means that its `ref` was already known. */
  issue(
    ...args: KeyAnd<F, IssueOptions<D, F>, DeviceField>
  ): Promise<Doc<D, F> & { replayed: boolean; jobId: number | null }>;
  /** Previews the next number, which another caller may still take first. */
  peek(...args: KeyAnd<F, PeekOptions<F>, DeviceField>): Promise<{ number: number; text: string }>;
  /** The document, or null if there is none. */
  find(which: Which<F, DeviceField>, options?: Loose<InTransaction>): Promise<Doc<D, F> | null>;
  /** Documents sorted by key, period and number. */
  list(options?: Loose<Paging & ListFilter<F>>): Promise<Page<Doc<D, F>> & Unreadable<F>>;
  /** What `list` gives, without the paging. CORRUPT if it meets a document that cannot be read. */
  iterate(filter?: Loose<ListFilter<F> & { reverse?: boolean }>): AsyncIterableIterator<Doc<D, F>>;
  /** The stored documents of those days, as runs of consecutive numbers in key order. `count` includes the void ones. */
  summary(filter?: Loose<ListFilter<F>>): Promise<Run<F>[]>;
  /**
   * Marks a document void. It stays stored, and its number stays used. With `misdated`, its date no longer
   * counts for any guard and its ref is free, so `{ ref }` cannot name it. A void document can still be marked.
   */
  void(
    which: Which<F, DeviceField>,
    options: Loose<InTransaction & { reason: string; misdated?: boolean; enqueue?: Enqueue<D, F> }>,
  ): Promise<Doc<D, F>>;
  /**
   * Replaces `data`, `personal` or both. Number, text and date stay. CONFLICT if the document is void, if
   * the part was erased, or for the `data` of a chained document.
   */
  amend(
    which: Which<F, DeviceField>,
    options: Loose<
      InTransaction & { data?: D; personal?: unknown; reason: string; enqueue?: Enqueue<D, F> }
    > &
      ({ data: D } | { personal: unknown }),
  ): Promise<Doc<D, F>>;
  /**
   * Of a document that has `personal`, deletes that alone, at any time, from its jobs too. Of any other, deletes
   * `data` and every job that `enqueue` made of it, with CONFLICT while one of those is unfinished. It works
   * on sealed and chained documents too.
   */
  erase(which: Which<F, DeviceField>, options: Loose<InTransaction & { reason: string }>): Promise<Doc<D, F>>;
  /**
   * Closes every day up to and including `through`, for the keys that begin with `key`, or for all. Issuing,
   * importing, voiding or amending a document of those days then rejects with SEALED, in every tab.
   * `through` may not be after today. `confirmDate` accepts a clock that was DATE_SUSPECT.
   */
  seal(
    options: Loose<InTransaction & { through: DocumentDate; key?: PartialKey<F>; confirmDate?: boolean }>,
  ): Promise<void>;
  /**
   * A Z report, as a document of this series. It covers each issue, void and amendment in `of` that no
   * closing of this series has covered, for the keys that agree with `key` in the fields that they share.
   */
  issueClosing<S>(
    key: GivenKey<F, DeviceField>,
    options: Loose<ClosingOptions<S, F>>,
  ): Promise<Doc<Closing, F> & { replayed: boolean; jobId: number | null }>;
  /** Opens the days from `from` onwards again, for those keys. `audit` lists it under `reopened`. */
  unseal(
    options: Loose<InTransaction & { from: DocumentDate; key?: PartialKey<F>; reason: string }>,
  ): Promise<void>;
  /** The last day that is sealed for every key that begins with `key`, or null. */
  sealedThrough(key?: PartialKey<F>): Promise<string | null>;
  /** Moves a counter forward to `last`, and never back. `audit` lists the skipped numbers with `reason`. */
  advance(
    key: GivenKey<F, DeviceField>,
    last: number,
    options?: Loose<InTransaction & When & { reason?: string }>,
  ): Promise<void>;
  /**
   * Stores documents that were numbered elsewhere. A row needs only its `text`, unless that is in an
   * earlier format: then give its parts as well. Rows may come straight from a CSV or xlsx reader.
   * One bad row, named in the error, rejects them all. Importing the same rows twice is harmless.
   * This handle's later issues in the series wait for it.
   */
  import(
    rows: Iterable<Loose<ImportRow<D, F>> | Record<string, Cell> | readonly unknown[] | null | undefined>,
    options?: Loose<{
      /** How to read 03/04/2026 when no row of the ledger settles it. */
      dateOrder?: "DMY" | "MDY";
      /** Writes nothing, and reports the bad rows (the first 1,000) instead of rejecting at the first. */
      dryRun?: boolean;
    }>,
  ): Promise<{
    /** How many documents are new. With `dryRun`, how many of the good rows would be. */
    imported: number;
    /** Only with `dryRun`. Rows count from 1, blank ones included. */
    problems?: { row: number; code: ErrorCode; message: string }[];
    /** Only with `dryRun`: the rows that are passed over, such as totals and repeats. */
    skipped?: { row: number; message: string }[];
    /** Only with `dryRun`: where each counter that has a row would end, so that a mistyped number shows. */
    counters?: { key: Key<F>; period: string | null; last: number }[];
  }>;
  /**
   * Frees space by deleting from the start of each counter, up to the first document that is not
   * older than `before`, still has an unfinished job, or has yet to be covered by a closing. Counters
   * and refs are kept, and a misdated document is passed over. `confirmDate` accepts a clock that was
   * DATE_SUSPECT.
   */
  prune(
    options: Loose<{ before: DocumentDate; confirmDate?: boolean }>,
  ): Promise<{ pruned: number } & Unreadable<F>>;
  /** Every counter, with how far it has got. */
  counters(): Promise<{ key: Key<F>; period: string | null; last: number }[]>;
  /** Reads the documents of each counter, and accounts for every number that has none. */
  audit(options?: Loose<CounterFilter<F>>): Promise<Audit<F>[]>;
  /** Gives this store a range to issue from. The same range again is ignored; an overlap is CONFLICT. */
  grant(key: GivenKey<F, DeviceField>, range: Loose<NumberRange>, options?: Loose<When>): Promise<void>;
  /** How many granted numbers are neither used nor expired. */
  remaining(...args: KeyAnd<F, When, DeviceField>): Promise<number>;
  /** Tops up from the `RangeSource` right away if the counter is low. Resolves like `remaining`. */
  refill(...args: KeyAnd<F, When, DeviceField>): Promise<number>;
}

/** The account of one counter. */
export interface Audit<F extends string = AnyFields> {
  key: Key<F>;
  period: string | null;
  last: number;
  /** How many documents are stored, void or not. */
  issued: number;
  voided: number;
  /** The spans of numbers, ends included, that have no document. */
  gaps: {
    from: number;
    to: number;
    /**
     * Skipped by `advance`, left out of an `import`, removed by `prune`, unused in a range that
     * expired, or never granted to this store. Only "missing" is unexplained, and means data loss.
     */
    cause: "advanced" | "imported" | "pruned" | "expired" | "elsewhere" | "missing";
    reason?: string;
  }[];
  /** The unseals that reached this counter, oldest first. Absent if there are none. */
  reopened?: { from: string; reason: string; at: Date }[];
}
