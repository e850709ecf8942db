//! Joins the engine to the platform: group commit, waiters, claims and workers.
//!
//! It is made of parts that each own their state. Imports point one way, down this list; a part
//! reaches those above it only through a callback that `handle` gives it.
//!
//! 1. `handle`
//! 2. `halt`, `sync`
//! 3. `queue`, `numbering`
//! 4. `liveness`
//! 5. `commit`
//! 6. `peers`
//! 7. `life`

pub mod commit;
mod halt;
mod handle;
mod life;
pub mod liveness;
pub mod numbering;
pub mod peers;
pub mod queue;
pub mod sync;

pub use handle::backups::{begin_backup, end_backup};
pub use handle::idle::idle;
pub use handle::opening::{destroy, open};
pub use handle::parts::Handle;
pub use handle::reopening::{reopen, reopen_after_wipe};
pub use handle::sign_out::close_everywhere;
pub use life::events::{Audience, Event};
pub use life::settings::Settings;
