//! What an option is when a call leaves it out. Those that are stored have theirs in the engine.

/// Every other call waits while `db.transaction` runs, and must get its turn before it is BUSY.
pub const TRANSACTION_TIMEOUT_MS: i64 = 5_000;
/// Long enough for a large upload. It only frees the job of a handler that never returns.
pub const HANDLER_TIMEOUT_MS: i64 = 300_000;
pub const LIST_LIMIT: usize = 100;

/// Numbers asked of a range source at once. What a wiped device had left of them is a gap.
pub const RANGE_SIZE: i64 = 100;
/// A device that is offline for up to a week still has numbers for a period that begins meanwhile.
pub const DAYS_FETCHED_AHEAD: usize = 7;
/// An `issue` with no numbers left waits this long for the range source.
pub const FETCH_TIMEOUT_MS: i64 = 10_000;
