import type { Key } from "./common.js";
import type { Doc, DocumentDate, IssueOptions, Series } from "./numbering.js";
import type { AnyFields } from "./unexported.js";

/** The options of `issueClosing`. `S` is the data of the series in `of`. */
export interface ClosingOptions<S = unknown, F extends string = AnyFields>
  extends Pick<IssueOptions<Closing, F>, "ref" | "enqueue" | "confirmDate"> {
  /** The series to count. Leaving out one that an earlier closing covered is a CONFLICT. */
  // biome-ignore lint/suspicious/noExplicitAny: each series has fields of its own.
  of: readonly Series<S, any>[];
  /**
   * Gives a document's whole numbers to add up, at once. It must be pure: it may run more than once, and
   * what it gives for a void is taken off. A throw rejects the call with what was thrown.
   */
  amounts(doc: Doc<S>): Record<string, number>;
  /** Covers only documents up to this day, and seals the day in the same commit. */
  through?: DocumentDate;
}

/** The data of a closing. */
export interface Closing {
  through: string | null;
  /** What was issued, less what was voided, over all of `of`. */
  totals: Record<string, number>;
  series: {
    name: string;
    issued: number;
    /** Also counts voids of documents that an earlier closing covered. */
    voided: number;
    /** Documents whose `data` was erased before they, their void or their amendment was counted. */
    erased: number;
    totals: Record<string, number>;
    /** The documents in `issued`, as `summary` gives them. */
    runs: Run[];
  }[];
}

/** Documents with consecutive numbers. */
export interface Run<F extends string = AnyFields> {
  key: Key<F>;
  period: string | null;
  from: number;
  to: number;
  firstText: string;
  lastText: string;
  count: number;
  voided: number;
}
