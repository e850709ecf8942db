//! The default values of options. Options that are stored have their defaults in the engine.

/// Shorter than the default BUSY timeout, because every other call waits while `db.transaction` runs.
pub const TRANSACTION_TIMEOUT_MS: i64 = 5_000;
/// Long enough for a large upload. This timeout exists only to free the job of a handler that never
/// returns.
pub const HANDLER_TIMEOUT_MS: i64 = 300_000;
pub const LIST_LIMIT: usize = 100;

/// How many numbers to ask of a range source at once. If a device is wiped, its unused ones become a
/// gap.
pub const RANGE_SIZE: i64 = 100;
/// Ranges are fetched in advance for periods that begin within this many days, so that a device that
/// is offline when a period begins still has numbers for it.
pub const DAYS_FETCHED_AHEAD: usize = 7;
/// An `issue` with no numbers left waits this long for the range source.
pub const FETCH_TIMEOUT_MS: i64 = 10_000;
