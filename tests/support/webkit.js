// The driver of WebKitGTK: runs webkit-shell.js on a virtual display.

import { once } from "node:events";
import { statfsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { ensureBrowserTool } from "../../scripts/tools/browsers.js";
import { killProcess, startProcess } from "./processes.js";

const shellScript = fileURLToPath(new URL("webkit-shell.js", import.meta.url));

export async function launchWebKit(profile, { quotaBytes, env }) {
  const { blocks, bsize } = statfsSync(profile);
  const quotaShare = quotaBytes ? quotaBytes / (blocks * bsize) : -1;
  const gjs = await ensureBrowserTool("webkit");
  // With -terminate, Xvfb exits with its last client, even if this process is killed first.
  const display = startProcess(
    await ensureBrowserTool("xvfb"),
    ["-displayfd", "1", "-nolisten", "tcp", "-terminate"],
    {
      stdio: ["ignore", "pipe", "ignore"],
    },
  );
  const [displayNumber] = await once(display.stdout, "data");
  const shell = startProcess(gjs, ["-m", shellScript, profile, String(quotaShare)], {
    stdio: "pipe",
    env: {
      ...process.env,
      ...env,
      DISPLAY: `:${String(displayNumber).trim()}`,
      GDK_BACKEND: "x11",
      NO_AT_BRIDGE: "1",
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      XDG_CACHE_HOME: profile,
      XDG_DATA_HOME: profile,
    },
  });
  const send = connect(shell);
  return {
    version: () => send("version"),
    async newPage() {
      const page = await send("newPage");
      const commands = ["evaluate", "navigate", "reload", "back", "close", "crash"];
      return Object.fromEntries(
        commands.map((command) => [command, (argument) => send(command, page, argument)]),
      );
    },
    async kill() {
      await killProcess(shell);
      await killProcess(display, "SIGTERM");
    },
  };
}

/** Gives a function that sends the shell a command and awaits its answer. */
function connect(shell) {
  const pending = new Map();
  let lastId = 0;
  let log = "";
  shell.stderr.on("data", (chunk) => {
    log = (log + chunk).slice(-2000);
  });
  shell.stdin.on("error", () => {}); // Reported below, with its cause.
  const ended = once(shell, "close").then(() => ({ error: `WebKit has exited.\n${log}` }));
  createInterface(shell.stdout).on("line", (line) => {
    const answer = JSON.parse(line);
    pending.get(answer.id)(answer);
    pending.delete(answer.id);
  });

  return async (command, page, argument) => {
    const id = ++lastId;
    shell.stdin.write(`${JSON.stringify({ id, command, page, argument })}\n`);
    const { value, error } = await Promise.race([new Promise((resolve) => pending.set(id, resolve)), ended]);
    if (error) throw new Error(error);
    return value;
  };
}
