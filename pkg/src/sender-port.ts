// How `counterfoil/http`, which is bundled apart, tells the engine what no public call of a claim can.

/** The number changes with `SenderPort`, so that entries of two releases never mix. */
export const senderPort: unique symbol = Symbol.for("counterfoil.sender.1");

export interface SenderPort {
  /** From now on no failure uses up the job's `maxAttempts`, and the handler's timeout starts in `bodyMs`. */
  noteSending(bodyMs: number): void;
  /** Gives the job back and pauses its queue: for `forMs` of a rate limit, or else as signed out. */
  pauseQueue(error: Error, options: { details: unknown; forMs?: number }): Promise<void>;
}
