import { STORE_NAME } from "./store.js";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const COLOUR_COUNT = 6;

/** The name of a Web Lock that this page holds. Other tabs wait for it, to learn that the page has gone. */
export const PAGE_ID = `${STORE_NAME} page ${Math.random()}`;

/** The lowest number that no other open playground has. It is this tab's until the tab goes. */
export async function takeTabNumber(): Promise<number> {
  if (!isSecureContext)
    throw new Error("The playground needs Web Locks, so serve it over https or on localhost.");
  await holdIfFree(PAGE_ID);
  for (let number = 1; ; number++) {
    if (await holdIfFree(`${STORE_NAME} tab ${number}`)) return number;
  }
}

/** Holds a Web Lock for the rest of this page's life, unless another page has it. */
function holdIfFree(lockName: string): Promise<boolean> {
  return new Promise((resolve, reject) => {
    navigator.locks
      .request(lockName, { ifAvailable: true }, (lock) => {
        resolve(lock !== null);
        return lock && new Promise(() => {});
      })
      .catch(reject);
  });
}

/** The first tab's sessions are A to Z, then AA to ZZ. The second tab's are A2, B2 and so on. */
export function sessionName(index: number, tabNumber: number): string {
  const letters = ALPHABET.charAt(index % ALPHABET.length).repeat(Math.floor(index / ALPHABET.length) + 1);
  return tabNumber === 1 ? letters : letters + tabNumber;
}

/** The class that gives a session its colour. The second tab starts halfway round the colours. */
export function colourOf(name: string): string {
  const tabNumber = Number(name.replace(/\D/g, "") || 1);
  return `colour-${(ALPHABET.indexOf(name.charAt(0)) + ((tabNumber - 1) * COLOUR_COUNT) / 2) % COLOUR_COUNT}`;
}
