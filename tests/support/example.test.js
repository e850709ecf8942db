// Runs the example of docs/internals/contributing.md, which declares its own test.

import { codeBlock } from "./markdown.js";

const harness = new URL("index.js", import.meta.url).href;
const example = codeBlock("docs/internals/contributing.md", "example.test.js").replace(
  "../support/index.js",
  harness,
);
await import(`data:text/javascript,${encodeURIComponent(example)}`);
