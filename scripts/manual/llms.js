// Writes llms.txt, the index of the manual that coding assistants look for in a package.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../tools/system.js";
import { listSections } from "./pages.js";

/** A page's first sentence of prose, with its links reduced to their text. @param {string} text */
function firstSentence(text) {
  const prose = text.replace(/^```[\s\S]*?^```$/gm, "");
  const paragraph = prose.split(/\n{2,}/).find((block) => /^[^#|!<>-]/.test(block.trim())) ?? "";
  const plain = paragraph.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/\s+/g, " ");
  return plain
    .trim()
    .split(/(?<=\.) /)[0]
    .replace(/:$/, ".");
}

export function writeLlmsText() {
  const { description, version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const sections = listSections().flatMap(({ title, pages }) => [
    `## ${title}`,
    pages.map((page) => `- [${page.title}](${page.path}): ${firstSentence(page.text)}`).join("\n"),
  ]);
  const parts = [
    "# Counterfoil",
    `> ${description}.`,
    `This is the manual of version ${version}. The links lead to files in the package, beside this one.`,
    ...sections,
  ];
  writeFileSync(join(root, "llms.txt"), `${parts.join("\n\n")}\n`);
}
