//! Joins the engine to the platform: group commit, waiters, claims and workers.
//!
//! It is made of parts that each own their state. Imports point one way, down this list; a part
//! reaches those above it only through a callback that `handle` gives it.
//!
//! 1. `opening`, `handle`, `halt_watch`, `sign_out`, `idle`
//! 2. `queue`, `numbering`
//! 3. `liveness`, `expected_news`
//! 4. `commit`
//! 5. `news`, `session`, `mark_keeper`
//! 6. `life`, `events`, `message`, `mailbox`, `settings`, `activity`

mod activity;
pub mod commit;
mod events;
mod expected_news;
#[cfg(feature = "numbering")]
mod halt_watch;
mod handle;
mod idle;
mod life;
pub mod liveness;
mod mailbox;
#[cfg(feature = "numbering")]
mod mark_keeper;
pub mod message;
mod news;
#[cfg(feature = "numbering")]
pub mod numbering;
mod opening;
pub mod queue;
pub mod session;
mod settings;
mod sign_out;

pub use events::Event;
pub use handle::Handle;
pub use idle::idle;
#[cfg(feature = "numbering")]
pub use opening::latest_marks;
pub use opening::{destroy, open};
pub use settings::Settings;
pub use sign_out::close_everywhere;
