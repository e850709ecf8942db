//! The limits of workflows, each with its reason.

use crate::engine::{Code, Error};

/// Jobs in one `after`. Adding the job writes a gate for each.
pub const PARENTS: usize = 256;
/// Parents that a job's card lists itself. A longer list gets its own record, since it would enlarge
/// every write of the deck.
pub const PARENTS_IN_CARD: usize = 4;
/// Queues whose jobs wait for one job. Completing that job writes to each of them.
pub const WAITING_QUEUES: usize = 16;
/// Steps of one job. Each step rewrites the list of all their names.
pub const STEPS: usize = 256;
/// Schedules of one queue. Every write to the queue rewrites them all.
pub const SCHEDULES: usize = 100;
/// Children that one call tells of their parent's end, which bounds its time on the main thread.
pub const CHILDREN_AT_ONCE: usize = 128;
/// A rate's window is divided into about this many slots. Only a count of starts is stored for each,
/// whatever the rate's `max`.
pub const RATE_SLOTS: i64 = 64;
/// Jobs that one call of a filtered `list` looks at, unless its page is larger.
pub const SEARCHED_AT_ONCE: usize = 1_024;
/// A signed-out queue rotates among this many ready jobs when it picks a probe, the job that
/// tests the server.
pub const PROBE_CHOICES: usize = 64;
/// The shortest wait between the probes of a signed-out queue. Without it, a `backoff` of zero would
/// make a tight loop.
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
