// The limits of a backup file, each with its reason. The writer obeys every limit that the reader
// checks.

/** The size of a block, which is the most that is read before a checksum has been verified. */
export const BLOCK_BYTES = 2 ** 20;
/** A page is restored in one task, so this bounds the time that it takes the main thread. */
export const PAGE_RECORDS = 256;
/** A page's JSON must fit in one string, and browsers allow about twice this. */
export const PAGE_TEXT_BYTES = 256 * 2 ** 20;
/**
 * The limit on a page's keys and Counterfoil's own fields, which are copied into the wasm. The app's
 * values are not.
 */
export const PAGE_RECORD_BYTES = 32 * 2 ** 20;
/** A restore holds the store, so it gives up on a stream that sends nothing for this long. */
export const STALL_MS = 60_000;
/**
 * Every commit adds to the journal of a large backup, so a stream that is not read for this long counts as
 * dropped. That leaves time to send a block over a slow line.
 */
export const UNREAD_MS = 300_000;
