import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { PGlite } from "@electric-sql/pglite";
import { headOffice } from "counterfoil/server";
import { root } from "../../scripts/tools/system.js";
import { startProcess } from "../support/processes.js";
import { scratchDirectory } from "../support/scratch.js";
import { SimulatedDevice } from "./support/device.js";

test("a PGlite folder keeps what a killed process acknowledged, and reopens with no gap", async (t) => {
  const folder = scratchDirectory();
  const script = `import { PGlite } from "@electric-sql/pglite";
    import { headOffice } from "counterfoil/server";
    import { SimulatedDevice } from "./tests/server/support/device.js";
    const office = await headOffice(new PGlite(${JSON.stringify(folder)}), { authorize: () => "shop" });
    const device = await SimulatedDevice.register(office, "shop");
    await device.range();
    device.issue();
    await device.sync();
    process.kill(process.pid, "SIGKILL");`;
  const options = { cwd: root, stdio: ["ignore", "ignore", "inherit"] };
  const child = startProcess(process.execPath, ["--input-type=module", "--eval", script], options);
  assert.deepEqual(await once(child, "exit"), [null, "SIGKILL"]);

  const database = new PGlite(folder);
  t.after(() => database.close());
  const office = await headOffice(database, { authorize: () => "shop" });
  assert.equal((await office.documents("shop")).items.length, 1);
  const device = await SimulatedDevice.register(office, "shop");
  assert.deepEqual([device.number, (await device.range()).range.from], [2, 11]);
});
