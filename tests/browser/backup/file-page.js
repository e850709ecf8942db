// Runs in a page: takes a backup file apart and forges others, by docs/internals/storage.md and not by the package's code.

const encoder = new TextEncoder();
export const SIGNATURE = encoder.encode("Counterfoil backup\r\n\x1a");

const table = Array.from({ length: 256 }, (_, byte) => {
  let entry = byte;
  for (let bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xedb88320 ^ (entry >>> 1) : entry >>> 1;
  return entry;
});
const crc32 = (bytes, before) =>
  ~bytes.reduce((crc, byte) => table[(crc ^ byte) & 255] ^ (crc >>> 8), ~before);

export const uint = (number) => new Uint8Array(Uint32Array.of(number).buffer);

/** A file with right checksums, and a block for each of `contents`. */
export function forge(contents) {
  let checksum = 0;
  const blocks = contents.flatMap((content) => {
    checksum = crc32(content, checksum);
    return [uint(content.length), content, uint(checksum)];
  });
  return new Blob([SIGNATURE, ...blocks]);
}

export function contentsOf(file) {
  const contents = [];
  for (let start = SIGNATURE.length; start < file.length; ) {
    const length = new DataView(file.buffer).getUint32(start, true);
    contents.push(file.slice(start + 4, start + 4 + length));
    start += length + 8;
  }
  return contents;
}

/** A head, a tail or a page, with the bytes that follow its JSON. */
export function part(json, rest = []) {
  const text = encoder.encode(typeof json === "string" ? json : JSON.stringify(json));
  return Uint8Array.from([...uint(text.length), ...text, ...rest]);
}

/** The reverse of `part`, or nothing for an attachment. */
export function split(content) {
  const end = content.length > 4 ? 4 + new DataView(content.buffer).getUint32(0, true) : Infinity;
  if (end > content.length || !"[{".includes(String.fromCharCode(content[4]))) return undefined;
  return [new TextDecoder().decode(content.subarray(4, end)), content.subarray(end)];
}

const FRAGMENTS = [
  ...[
    "",
    "0",
    "1",
    "2",
    "-1",
    "-2",
    "-7",
    "1.5",
    "1e99",
    "4294967295",
    "9007199254740991",
    "null",
    "[]",
    "{}",
    "[0]",
  ],
  ...["", "h", "z", "n", "q", "__proto__", "constructor", "length", "\\ud800"].map((text) => `"${text}"`),
  ...["Special", "ArrayBuffer", "Blob", "Array", "Error", "Map", "ImageData", "blob", "key"].map(
    (text) => `"${text}"`,
  ),
];

/** Changes one token of a block's JSON, or a byte, or the order of the blocks. */
export function mutate(contents, random) {
  const pick = (items) => items[random(items.length)];
  const pages = contents.filter(split);
  const victim = random(8) === 0 ? pick(contents) : pick([...pages, ...Array(6).fill(pages[1])]);
  const replace = (...replacements) =>
    contents.flatMap((content) => (content === victim ? replacements : [content]));
  const [text, rest] = split(victim) ?? [];
  const choice = random(10);
  if (choice === 0) return replace(...pick([[], [victim, victim], [pick(contents)]]));
  if (choice < 3 || !text) return replace(victim.with(random(victim.length), random(256)));
  const tokens = [...text.matchAll(/"[^"]*"|-?\d+/g)];
  const { index, 0: token } = pick(tokens);
  const replacement = random(3) === 0 ? pick(tokens)[0] : pick(FRAGMENTS);
  return replace(part(text.slice(0, index) + replacement + text.slice(index + token.length), rest));
}
