// How `counterfoil/inspector`, which is bundled apart, reads what no public call of a queue gives.

/** The number changes with `Workflow`, so that entries of two releases never mix. */
export const inspectorPort = Symbol.for("counterfoil.inspector.1");

export interface Workflow {
  parents: { queue: string; id: number }[];
  steps: string[];
}

export interface InspectedQueue {
  [inspectorPort]?(id: number): Promise<Workflow>;
}
