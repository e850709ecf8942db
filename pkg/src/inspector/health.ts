import type { Queue } from "../types.js";
import { describeCount } from "./describe.js";
import { warning } from "./dom.js";

type Health = Awaited<ReturnType<Queue["health"]>>;

const CAUSES = {
  asked: "the app asked for it",
  signedOut: "its server says that the user is signed out",
  rateLimited: "its server has asked for a rest",
} as const;

/** Says why a queue's work is not getting through. Null for a queue with no trouble. */
export function stallWarning(name: string, health: Health): HTMLElement | null {
  const { paused, dead, lastError, oldestAt } = health;
  const sentences = [
    paused && `${name} is paused, because ${CAUSES[paused.cause]}.`,
    paused &&
      (paused.until ? `The next try is at ${paused.until.toLocaleString()}.` : "Only resume ends that."),
    dead > 0 && `${name} has ${describeCount(dead, "dead job")}.`,
    lastError &&
      `The oldest unfinished job of ${name}, from ${oldestAt?.toLocaleString()}, last failed with ${lastError.name}: ${lastError.message}`,
  ].filter(Boolean);
  return sentences.length > 0 ? warning(sentences.join(" ")) : null;
}
