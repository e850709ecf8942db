//! Job queues. Each public function is a rule.

mod add;
mod claim;
mod clock;
mod control;
mod declined;
mod erase;
mod group;
mod job;
mod options;
mod read;
mod recover;
mod root;
pub mod set;
mod settle;
mod state;

pub use add::{Added, Delay, NewJob, add};
pub use claim::{Attempt, Claimed, Wanted, claim};
pub use control::{Retried, cancel, end_backoffs, pause, resume, retry, retry_some};
pub use declined::Declined;
pub use erase::{erase, is_stored};
pub use job::{Failure, Job, JobState, Payload};
pub use options::{MILLION, Options, OptionsPatch, Spec};
pub use read::{
    Counts, Cursor, Listing, Page, Summary, counts, get, is_paused, is_unfinished, list, summaries,
};
pub use recover::{Departure, farewell, recover, sessions_to_check};
pub use settle::{Settlement, Ticket, settle};

/// The reply of a rule that first makes due jobs ready.
#[derive(Clone, Debug)]
pub enum Progress<T> {
    Done(T),
    /// More jobs fell due than one call may move. Commit this and call again.
    CatchingUp,
}
