/** What becomes of a job. "signedOut" pauses its queue, as a 401 does. */
export type Verdict = "done" | "retry" | "dead" | "signedOut";

export const VERDICTS: readonly Verdict[] = ["done", "retry", "dead", "signedOut"];
