//! Takes each call from the backlog, through a transaction, to its reply.

mod asking;
mod backlog;
mod ballast;
mod call;
mod commit_loop;
mod committer;
mod compactor;
mod connector;
mod decider;
mod joined;
mod lending;
mod outcome;
mod rerun;
mod uncommitted;

pub use asking::ask;
pub(super) use ballast::has_ballast;
pub use call::{Access, Call, Operation, Pending};
pub use committer::Committer;
pub(super) use decider::CommitWatcher;
pub use joined::Joined;
pub use lending::transaction;
