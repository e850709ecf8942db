// The link by which `counterfoil/http`, a separate bundle, does what no public method of a claim can.

/** Raise the number when `SenderPort` changes, so that two releases never mix. */
export const senderPort: unique symbol = Symbol.for("counterfoil.sender.1");

export interface SenderPort {
  /**
   * Marks the job as being sent. Its failures no longer use up `maxAttempts`, and the handler's timeout
   * starts after `bodyMs`.
   */
  noteSending(bodyMs: number): void;
  /**
   * Gives the job back and pauses its queue. With `forMs`, the pause is a rate limit of that length.
   * Without it, the queue is paused because the user is signed out.
   */
  pauseQueue(error: Error, options: { details: unknown; forMs?: number }): Promise<void>;
}
