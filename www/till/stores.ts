// One browser can hold several tills, each in a store of its own. The address picks one, as in ?till=b.

const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

export const STORE_PREFIX = "counterfoil-shop-";

const asked = new URLSearchParams(location.search).get("till") ?? "";
const index = Math.max(LETTERS.indexOf(asked), 0);

export const STORE_NAME = STORE_PREFIX + LETTERS[index];
export const NEXT_TILL_URL = `?till=${LETTERS[(index + 1) % LETTERS.length]}`;
