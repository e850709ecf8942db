// The link by which `counterfoil/inspector`, a separate bundle, reads details that no public method of a
// queue or a series gives.

import type { Key } from "./types.js";

/** Raise the number when a type below changes, so that two releases never mix. */
export const inspectorPort = Symbol.for("counterfoil.inspector.1");

export interface Workflow {
  parents: { queue: string; id: number }[];
  steps: string[];
}

export interface InspectedQueue {
  [inspectorPort]?(id: number): Promise<Workflow>;
}

export interface NamedNumber {
  key: Key<string>;
  period: string | null;
  number: number;
}

export interface InspectedSeries {
  /** The numbers that a text or a ref stands for, whether or not a document is stored there. */
  [inspectorPort]?(which: string | { ref: string }): Promise<NamedNumber[]>;
}
