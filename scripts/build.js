// npm run build [-- --quick]

import { parseArgs } from "node:util";
import { buildPackage } from "./build/index.js";
import { main } from "./tools/system.js";

await main(() => buildPackage(parseArgs({ options: { quick: { type: "boolean" } } }).values));
