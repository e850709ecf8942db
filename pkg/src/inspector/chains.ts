import type { Chain, Key, Link } from "../types.js";
import { describeKey, describeSpan } from "./describe.js";
import { detailPane, opener, split, storedValue } from "./detail.js";
import { badge, brief, button, type Content, facts, note, table, tag } from "./dom.js";
import { keyFilter } from "./key-filter.js";
import { pager, readPage } from "./paging.js";
import { type Context, chooser, type View } from "./view.js";

export const chains: View = {
  needsNumbering: true,
  async draw(context) {
    const { db, status, place, attempt } = context;
    const [definition, buttons] = chooser(context, status.chains ?? [], ({ name }) => name);
    if (!definition) return [note("No chain has a link yet.")];

    const chain = db.chain(definition.name, definition.options);
    const [key, keyBoxes] = keyFilter(context, definition.options.by);
    const open = place.detail?.link;
    const [list, detail] = await Promise.all([
      attempt(() => links(context, chain, key)),
      open && attempt(() => linkDetail(context, chain, open.key, open.seq)),
    ]);
    const { series } = definition;
    const users = series.length > 0 ? note(`Series: ${series.join(", ")}`) : null;
    return [buttons, tag("div", { class: "controls" }, ...keyBoxes, users), split(list, detail)];
  },
};

async function links(context: Context, chain: Chain, key: Key<string>): Promise<Content[]> {
  const page = await readPage(context, (paging) => chain.list({ ...paging, key, reverse: true }));
  const keys = new Map(page.items.map(({ key }) => [foldedKey(key), key]));
  const heads = (await Promise.all([...keys.values()].map((key) => chain.head(key)))).filter(
    (head) => !!head,
  );
  const isHead = (link: Link) => heads.some((head) => isSameLink(head, link));
  const open = context.place.detail?.link;
  const [pastPage] = page.next
    ? (await chain.list({ key, reverse: true, after: page.next, limit: 1 })).items
    : [];
  const rows = page.items.flatMap((link, index) => [
    [
      opener(context, `#${link.seq}`, { link }, !!open && isSameLink(open, link)),
      describeKey(link.key),
      tag("div", { class: "controls" }, kindBadge(link), isHead(link) ? badge("head", "good") : null),
      link.doc?.text ?? "–",
      brief(link.value),
    ],
    ...missingBelow(link, page.items[index + 1] ?? pastPage),
  ]);
  return [table("Links", ["Link", "Key", "Kind", "Document", "Value"], rows, 2), pager(context, page.next)];
}

/** A row for the links that should lie between `link` and the next in the list. Only a seed may skip some. */
function missingBelow(link: Link, next: Link | undefined): Content[][] {
  const from = next && foldedKey(next.key) === foldedKey(link.key) ? next.seq + 1 : 1;
  if (link.kind === "seed" || from >= link.seq) return [];
  return [[`#${describeSpan(from, link.seq - 1)}`, describeKey(link.key), badge("missing", "bad"), "–", "–"]];
}

/** Keys that differ only in letter case share a chain. */
function foldedKey(key: Key<string>): string {
  return describeKey(key).toLowerCase();
}

function isSameLink(a: Pick<Link, "key" | "seq">, b: Pick<Link, "key" | "seq">): boolean {
  return a.seq === b.seq && foldedKey(a.key) === foldedKey(b.key);
}

function kindBadge({ kind }: Link): HTMLElement {
  return badge(kind, kind === "void" ? "bad" : "plain");
}

async function linkDetail(
  context: Context,
  chain: Chain,
  key: Key<string>,
  seq: number,
): Promise<HTMLElement> {
  const [{ items }, head] = await Promise.all([chain.list({ key, fromSeq: seq, limit: 1 }), chain.head(key)]);
  const link = items.find((found) => found.seq === seq);
  if (!link) return detailPane(context, "Link", [`Link #${seq}`], note("This link is not in the store."));
  const { doc } = link;
  // A link that was given as a chain's seed may name a document of a series that this store never had.
  const showDocument =
    doc && context.status.series.some(({ name }) => name === doc.series)
      ? () => context.go({ view: "Documents", subject: doc.series, detail: { text: doc.text } })
      : null;
  return detailPane(
    context,
    "Link",
    [`Link #${seq} `, kindBadge(link)],
    facts({
      Key: describeKey(link.key),
      Head: head && (head.seq === seq ? "This link" : `#${head.seq}`),
      Added: link.at.toLocaleString(),
      Document: doc && button(doc.text, showDocument),
      Reason: link.reason,
      Data: storedValue(context, link.data),
      Value: storedValue(context, link.value),
    }),
  );
}
