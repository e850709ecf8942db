// Makes the site's /docs/ from the README, docs/ and the changelog, with VitePress.

import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { fingerprint, unlessCurrent } from "../build/fingerprint.js";
import { ensurePackages } from "../tools/packages.js";
import { progress, root, run } from "../tools/system.js";
import { linkedFiles, listSections, replaceLinks } from "./pages.js";

const project = join(root, "www/manual");
/** What VitePress reads: the pages at their addresses on the site, and the sidebar. */
const staged = join(project, "staged");
const built = join(project, "dist");
const SETTINGS = ["scripts/manual", "www/manual/.vitepress", "www/manual/package-lock.json", "www/icon.svg"];

const isImage = (/** @type {string} */ path) => /\.(png|svg)$/.test(path);
const isFile = (/** @type {string} */ path) =>
  statSync(join(root, path), { throwIfNoEntry: false })?.isFile();

/** Where a file of the checkout lies among the staged ones. @param {string} path */
function placeOf(path) {
  if (path === "README.md") return "index.md";
  const place = path.replace(/^docs\//, "").toLowerCase();
  return isImage(path) || path.endsWith(".md") ? place : `${place.replaceAll(".", "-")}.md`;
}

/** @param {string} place @param {string | Buffer} content */
function stage(place, content) {
  mkdirSync(dirname(join(staged, place)), { recursive: true });
  writeFileSync(join(staged, place), content);
}

/** Stages a file and all that it links to. A file that is no page or image is shown as a listing. @param {string} path */
function stageWithLinked(path) {
  const place = placeOf(path);
  if (existsSync(join(staged, place)) || !isFile(path)) return;
  const content = readFileSync(join(root, path));
  if (isImage(path)) return stage(place, content);
  if (!path.endsWith(".md")) {
    const fence = "````";
    const language = posix.extname(path).slice(1);
    return stage(place, `---\nsearch: false\n---\n# ${path}\n\n${fence}${language}\n${content}\n${fence}\n`);
  }
  const page = { path, text: String(content) };
  const linkTo = (/** @type {string} */ linked) =>
    `./${posix.relative(posix.dirname(place), placeOf(linked))}`;
  stage(place, replaceLinks(page, linkTo));
  for (const linked of linkedFiles(page)) stageWithLinked(linked);
}

/** Stages every page, with the sidebar and the icon. */
function stageManual() {
  rmSync(staged, { recursive: true, force: true });
  const sections = listSections();
  for (const { path } of sections.flatMap(({ pages }) => pages)) stageWithLinked(path);
  const sidebar = sections.map(({ title, pages }) => ({
    text: title,
    collapsed: false,
    items: pages.map(({ path, title }) => ({
      text: path === "README.md" ? "Overview" : title,
      link: `/${placeOf(path)}`,
    })),
  }));
  stage("sidebar.json", JSON.stringify(sidebar));
  stage("public/icon.svg", readFileSync(join(root, "www/icon.svg")));
}

/**
 * Adds the manual to a built site, as its folder `docs`. The generator is installed on first use, and
 * runs again only when a page or a setting has changed.
 * @param {string} siteFolder
 */
export async function addManual(siteFolder) {
  ensurePackages(project);
  stageManual();
  await unlessCurrent(join(built, "stamp"), fingerprint("", [...SETTINGS, "www/manual/staged"]), () => {
    progress("Building the manual");
    rmSync(built, { recursive: true, force: true });
    run(process.execPath, [join(project, "node_modules/vitepress/bin/vitepress.js"), "build", project]);
  });
  cpSync(join(built, "docs"), join(siteFolder, "docs"), { recursive: true });
}
