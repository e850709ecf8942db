// The pages of the manual, in the order in which the site's sidebar and llms.txt list them.

import { readdirSync, readFileSync } from "node:fs";
import { join, posix, sep } from "node:path";
import { root } from "../tools/system.js";

/**
 * @typedef {object} Page
 * @property {string} path From the root of the checkout.
 * @property {string} title
 * @property {string} text
 */

/** A page goes in the first section whose folder holds it. */
const FOLDERS = [
  ["Guides", "docs/guides/"],
  ["Reference", "docs/reference/"],
  ["Internals", "docs/internals/"],
];
const STARTING_PAGES = ["README.md", "docs/tutorial.md"];
const SECTIONS = ["Getting started", "Guides", "Reference", "Internals"];

/** Matches fenced and inline code too, so that what only looks like a link inside them is passed over. */
const CODE_OR_LINK = /^ *```[\s\S]*?^ *```$|`[^`\n]*`|(?<=\]\()([^)\s#]*)(#[^)\s]*)?(?=\))/gm;

/**
 * Replaces the target of each link to a file of the checkout, and keeps its anchor.
 * @param {Pick<Page, "path" | "text">} page @param {(path: string) => string} replace Gets the file's path from the root.
 */
export function replaceLinks({ path, text }, replace) {
  return text.replace(CODE_OR_LINK, (whole, target, anchor = "") =>
    !target || URL.canParse(target) ? whole : replace(posix.join(posix.dirname(path), target)) + anchor,
  );
}

/** The paths of the files that a page links to. @param {Pick<Page, "path" | "text">} page */
export function linkedFiles(page) {
  /** @type {string[]} */
  const paths = [];
  replaceLinks(page, (path) => String(paths.push(path)));
  return paths;
}

/** @param {string} path @returns {Page} */
function readPage(path) {
  const text = readFileSync(join(root, path), "utf8");
  return { path, text, title: /^# +(.+)$/m.exec(text)?.[1].replaceAll("`", "") ?? posix.basename(path) };
}

/** @param {Page} page */
function sectionOf({ path }) {
  if (STARTING_PAGES.includes(path)) return "Getting started";
  return FOLDERS.find(([, folder]) => path.startsWith(folder))?.[0] ?? "Reference";
}

/**
 * Every page, by section. The order within a section is that of the README's table of pages, which is
 * its last. A page that the table lacks comes after those that it has.
 */
export function listSections() {
  const readme = readPage("README.md");
  const lastSection = readme.text.split(/^## /m).findLast((section) => /^\|.*\]\(/m.test(section)) ?? "";
  const found = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name.replaceAll(sep, "/")}`)
    .sort();
  const listed = linkedFiles({ ...readme, text: lastSection }).filter((path) => found.includes(path));
  const pages = [...new Set([readme.path, ...listed, ...found, "CHANGELOG.md"])].map(readPage);
  return SECTIONS.map((title) => ({ title, pages: pages.filter((page) => sectionOf(page) === title) }));
}
