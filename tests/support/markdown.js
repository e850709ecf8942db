import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { root } from "../../scripts/tools/system.js";

/** The fenced blocks of a Markdown file of the checkout, as `{ code, language, name, heading }`. */
export function codeBlocks(file) {
  const blocks = [];
  let heading = "";
  const pattern = /^#+ +(?<title>.+)$|^```(?<language>\S*) *(?<name>.*)\n(?<code>[\s\S]*?)^```$/gm;
  for (const { groups } of readFileSync(resolve(root, file), "utf8").matchAll(pattern)) {
    if (groups.title) heading = groups.title;
    else blocks.push({ code: groups.code, language: groups.language, name: groups.name, heading });
  }
  return blocks;
}

/**
 * The code of one block. `which` is its position in the file, from 0; or the name after its
 * language, as in "```js upload.js"; or its heading, with `index` for a later block under that.
 */
export function codeBlock(file, which, index = 0) {
  const blocks = codeBlocks(file);
  const block =
    typeof which === "number"
      ? blocks[which]
      : blocks.filter(({ name, heading }) => name === which || heading === which)[index];
  if (!block) throw new Error(`${file} has no code block ${JSON.stringify(which)}`);
  return block.code;
}

/** The README and every page under docs/, as paths from the repository's root. */
export function manualPages() {
  const names = readdirSync(resolve(root, "docs"), { recursive: true }).filter((name) =>
    name.endsWith(".md"),
  );
  return ["README.md", ...names.sort().map((name) => `docs/${name}`)];
}
