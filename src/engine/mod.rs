//! Every rule, with no JS types, no async and no clock.
//!
//! A rule is a function of a [`View`]. It stops with a miss when it needs a record that has not been
//! fetched; the [`store::cohort`] fetches what was missed and runs it again.

pub mod backup;
pub mod chain;
pub mod counters;
pub mod document;
pub mod error;
pub mod halt;
pub mod limits;
pub mod queue;
pub mod sequence;
pub mod series;
pub mod sessions;
pub mod store;
pub mod sync;
pub mod text;
pub mod time;

pub use error::{Code, Error};
pub use store::deferred::Deferred;
pub use store::key::{Key, Part};
pub use store::record::{Opaque, Record};
pub use store::ruling::{Ruling, Stop};
pub use store::view::{Env, Scan, SessionId, View};
