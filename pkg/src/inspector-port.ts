// The link by which `counterfoil/inspector`, a separate bundle, reads details that no public method of a
// queue gives.

/** Raise the number when `Workflow` changes, so that two releases never mix. */
export const inspectorPort = Symbol.for("counterfoil.inspector.1");

export interface Workflow {
  parents: { queue: string; id: number }[];
  steps: string[];
}

export interface InspectedQueue {
  [inspectorPort]?(id: number): Promise<Workflow>;
}
