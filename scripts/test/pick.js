import { posix } from "node:path";
import { SetupError } from "../tools/system.js";

/** @typedef {import("./stages.js").Stage} Stage */

/**
 * Gives the stages that these names, groups or directories pick, with the build if they need it.
 * @param {Stage[]} stages @param {string[]} words
 */
export function pick(stages, words) {
  if (words.length === 0) return stages;
  const picked = words.flatMap((word) => {
    const path = posix.normalize(`${word.trim().replaceAll("\\", "/")}/`);
    const matches = stages.filter(({ name, group }) => `${name}/`.startsWith(path) || `${group}/` === path);
    if (matches.length > 0) return matches;
    const names = stages.flatMap(({ name, group }) => [group, name]);
    const choices = new Set(names.filter((name) => name && !name.includes("/")));
    const orPath = stages.some(({ run }) => !run) ? "a test file's path, or " : "";
    throw new SetupError(`No stage is called "${word}". Give ${orPath}one of: ${[...choices].join(", ")}.`);
  });
  const needsBuild = picked.some((stage) => stage.needsBuild);
  return stages.filter((stage) => picked.includes(stage) || (needsBuild && stage.name === "build"));
}
