//! Job queues. Each public function is a rule.

mod add;
mod claim;
mod control;
mod declined;
mod document_jobs;
mod erase;
mod health;
pub mod limits;
mod list;
mod options;
mod pause;
mod read;
mod recover;
mod settle;
mod state;
mod update;
mod workflow;

pub use add::{Added, Delay, FindParent, NewJob, Replace, add};
pub use claim::{Attempt, Claimed, Wanted, claim};
pub use control::{Retried, cancel, end_backoffs, retry, retry_some};
pub use declined::Declined;
pub(crate) use document_jobs::{copy_document, delete_finished, group_behind};
pub(crate) use erase::erase_personal;
pub use erase::{erase, is_stored};
pub use health::{Health, Oldest, health};
pub use list::{Cursor, Listing, Page, list};
pub use options::{MILLION, Options, OptionsPatch, Spec};
pub use pause::{Pause, PauseCause, hasten_probe, is_paused, pause, resume};
pub use read::{Counts, Summary, counts, get, is_unfinished, next_change_in_ms, summaries};
pub use recover::{Departure, farewell, recover, sessions_to_check};
pub use settle::{Hindrance, Settlement, Ticket, settle};
pub use state::job::{Failure, Job, JobState};
pub use state::payload::{Carried, DocumentPointer, Payload, PayloadRecords};
pub use state::set;
pub use update::{Changes, update};
pub use workflow::after::{Parent, UNTOLD_CHILDREN};
pub use workflow::overview::{Workflow, workflow};
pub use workflow::schedule::{NewSchedule, Schedule, schedule, schedules, unschedule};
pub use workflow::steps::{Step, begin_step, check_step_room, checkpoint, finish_step};
pub use workflow::throttle::{Rate, Throttle};

/// The reply of a rule that first makes due jobs ready.
#[derive(Clone, Debug)]
pub enum Progress<T> {
    Done(T),
    /// More jobs fell due, or were freed by a parent, than one call may move. Commit this and call again.
    CatchingUp,
}
