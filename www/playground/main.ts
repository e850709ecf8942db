import "counterfoil/inspector";
import { byId, ignoreSecondTaps, onPress, showError } from "../shared/dom.js";
import { examples, TODAYS_KEY } from "./examples.js";
import { takeTabNumber } from "./names.js";
import { Playground } from "./playground.js";
import type { Session } from "./session.js";
import { openStore } from "./store.js";

const opening = Promise.all([openStore(), takeTabNumber()]).then(
  ([store, tabNumber]) => new Playground(store, tabNumber, () => perform(() => Promise.resolve())),
);
let lastAction: Promise<unknown> = Promise.resolve();
let pendingCount = 0;

/**
 * Presses run one after another, so that none kills a session under another's call. Each runs on the
 * store of the moment: if another tab starts over in the middle of one, it runs again.
 */
function perform(action: (playground: Playground) => Promise<unknown>): void {
  pendingCount++;
  byId("playground").setAttribute("aria-busy", "true");
  lastAction = lastAction
    .then(async () => {
      const playground = await opening;
      byId("error").textContent = "";
      await playground.rejoinIfLost();
      await action(playground)
        .catch(async (error) => {
          if (!(await playground.rejoinIfLost())) throw error;
          await action(playground);
        })
        .finally(playground.draw);
    })
    .catch(showError)
    .finally(() => byId("playground").setAttribute("aria-busy", String(--pendingCount > 0)));
}

async function runCommand(
  playground: Playground,
  session: Session,
  command: string,
  jobId: number,
): Promise<unknown> {
  if (command === "issue") return session.issue(TODAYS_KEY);
  if (command === "add") return playground.addJob(session);
  if (command === "kill") {
    byId("notice").textContent = `Session ${session.name} was killed.`;
    return playground.kill(session);
  }
  if (command === "complete" || command === "release") return session.settle(command);
  if (session.heldJobId === null) return command === "claim" ? session.claim() : session.claimById(jobId);
}

ignoreSecondTaps(document);

// A notice stays until the next click, on it or anywhere else.
addEventListener("click", () => byId("notice").replaceChildren());

onPress(byId("examples"), ({ value }) =>
  perform(async (playground) => {
    const lines = (await examples[value]?.(playground)) ?? [];
    byId(`${value}-result`).replaceChildren(...lines);
  }),
);

onPress(byId("session-tools"), ({ value }) =>
  perform((playground) => (value === "add" ? playground.addSession() : playground.startOver())),
);

onPress(byId("sessions"), (button) => {
  const card = button.closest("fieldset");
  const jobId = Number(card?.querySelector("input")?.value);
  perform(async (playground) => {
    const session = playground.sessions.find(({ name }) => name === card?.name);
    if (session) await runCommand(playground, session, button.value, jobId);
  });
});

perform((playground) => playground.threeSessions());
