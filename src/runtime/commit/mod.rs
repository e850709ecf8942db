//! From a call to its commit.

mod asking;
mod backlog;
mod ballast;
mod call;
mod committer;
mod decider;
mod joined;
mod lending;
mod line;
mod outcome;
mod provisional;
mod pump;
mod rerun;

pub use asking::ask;
pub(super) use ballast::has_ballast;
pub use call::{Access, Call, Operation, Pending};
pub use committer::Committer;
pub use joined::Joined;
pub use lending::transaction;
