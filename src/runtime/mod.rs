//! Joins the engine to the store and the session: group commit, waiters, claims and workers.

mod backlog;
mod ballast;
mod call;
mod claimer;
mod claims;
mod closing;
mod commit;
mod db;
mod events;
mod fold;
mod issuing;
mod joined;
mod liveness;
mod mailbox;
mod opening;
mod page;
mod refill;
mod rerun;
mod sequence_cache;
mod transaction;
mod worker;

pub use call::{Access, Call, Pending};
pub use claimer::Wait;
pub use claims::Claim;
pub use db::{Db, Settings};
pub use events::Event;
pub use joined::Joined;
pub use opening::destroy;
pub use refill::Source;
pub use sequence_cache::Drawn;
pub use worker::{WorkOptions, Worker};
