// npm run build [-- --quick]

import { parseArgs } from "node:util";
import { buildPackage } from "./build/index.js";
import { main } from "./tools/system.js";

const { values } = parseArgs({ options: { quick: { type: "boolean" } } });
await main(() => buildPackage(values));
