import { byId, coalesce, ignoreSecondTaps, onPress, show, showError } from "../../shared/dom.js";
import { tillCard } from "./card.js";
import type { TillReport } from "./server.js";

const POLL_MS = 2_000;
const TIMEOUT_MS = 10_000;

/** Gives null unless the server has answered with success. */
async function ask(route: string, init?: RequestInit): Promise<unknown> {
  const response = await fetch(`../api/${route}`, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(
    () => null,
  );
  return response?.ok ? response.json().catch(() => null) : null;
}

const refresh = coalesce(async () => {
  const tills = (await ask("tills")) as TillReport[] | null;
  Object.assign(byId("reach"), {
    className: `badge ${tills ? "good" : "warning"}`,
    textContent: tills ? "Live" : "The server is out of reach",
  });
  if (!tills) return;
  byId("no-tills").hidden = tills.length > 0;
  show("tills", tills.map(tillCard));
});

async function retire(device: string): Promise<void> {
  const headers = { "Content-Type": "application/json" };
  if (!(await ask("retire", { method: "POST", headers, body: device }))) {
    throw new Error(`Head office did not confirm that till ${device} is retired. Try again.`);
  }
  await refresh();
}

const dialog = byId<HTMLDialogElement>("retire-dialog");
ignoreSecondTaps(window);
addEventListener("click", () => show("error", []), { capture: true });
onPress(byId("tills"), ({ value }) => {
  byId("retire-device").textContent = value;
  dialog.showModal();
});
byId("retire-confirm").addEventListener("click", () =>
  retire(`${byId("retire-device").textContent}`).catch(showError),
);

setInterval(() => document.hidden || refresh(), POLL_MS);
document.addEventListener("visibilitychange", refresh);
void refresh();
