import { spawn } from "node:child_process";
import { once } from "node:events";

const children = new Set();

function signalGroup(child, signal) {
  try {
    process.kill(-child.pid, signal);
  } catch {
    child.kill(signal); // The group has gone already, or the system has no groups.
  }
}

process.on("exit", () => {
  for (const child of children) signalGroup(child, "SIGKILL");
});
// Dying by a signal would skip the listener above.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

/** Starts a program in a process group of its own, which does not outlive this process. */
export function startProcess(program, args, options) {
  return adoptProcess(spawn(program, args, { stdio: "ignore", ...options, detached: true }));
}

/** Keeps a group leader that a library started from outliving this process. */
export function adoptProcess(child) {
  children.add(child);
  return child;
}

/** Ends a group leader with all that it started. */
export async function killProcess(child, signal = "SIGKILL") {
  const exited = child.exitCode === null && child.signalCode === null ? once(child, "exit") : null;
  signalGroup(child, signal);
  await exited;
  children.delete(child);
}
