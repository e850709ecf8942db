// This lets everyone in. Replace it before anyone else can reach the server.
/** @param {string | null | undefined} _cookies @returns {Promise<string | null>} The shop's id. */
export async function shopOfCookies(_cookies) {
  return "demo-shop";
}
