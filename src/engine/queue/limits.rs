//! The limits of workflows, each with its reason.

use crate::engine::{Code, Error};

/// Jobs in one `after`. Adding the job writes a gate for each.
pub const PARENTS: usize = 256;
/// Parents that a job's card lists itself. A longer list would swell each write of the deck.
pub const PARENTS_IN_CARD: usize = 4;
/// Queues whose jobs wait for one job. Its completion writes to each.
pub const WAITING_QUEUES: usize = 16;
/// Steps of one job. Each rewrites the list of their names.
pub const STEPS: usize = 256;
/// Schedules of one queue, which every write to it rewrites.
pub const SCHEDULES: usize = 100;
/// Children that one call tells of their parent's end, which bounds its time on the main thread.
pub const CHILDREN_AT_ONCE: usize = 128;
/// A rate's window is kept as about this many counts, whatever its `max`.
pub const RATE_SLOTS: i64 = 64;
/// Jobs that one call of a filtered `list` looks at, unless its page is larger.
pub const SEARCHED_AT_ONCE: usize = 1_024;
/// Ready jobs that the probes of a signed-out queue take in turn.
pub const PROBE_CHOICES: usize = 64;
/// A queue's `backoff` may be zero, which must not make a tight loop of probes.
pub const SHORTEST_PROBE_WAIT_MS: i64 = 1_000;

/// Refuses one more of `things` when there are `count` already.
pub fn check_room(count: usize, limit: usize, things: &str) -> Result<(), Error> {
    if count < limit {
        return Ok(());
    }
    Err(Error::new(
        Code::LimitExceeded,
        format!("There may be at most {limit} {things}."),
    ))
}
