//! Every rule, with no JS types, no async and no clock.
//!
//! A rule is a function of a [`View`]. It stops with a miss when it needs a record that has not been
//! fetched; the [`cohort`] fetches what was missed and runs it again.

pub mod additions;
pub mod backup;
pub mod codec;
pub mod cohort;
pub mod document;
pub mod error;
pub mod feature;
pub mod forecast;
#[cfg(feature = "numbering")]
pub mod halt;
pub mod header;
pub mod key;
pub mod limits;
pub mod locale;
#[cfg(not(target_arch = "wasm32"))]
pub mod memory;
#[cfg(feature = "numbering")]
mod neighbours;
pub mod notice;
#[cfg(feature = "numbering")]
pub mod numbering;
pub mod plan;
pub mod queue;
pub mod record;
mod ruling;
mod scan;
pub mod sign_out;
pub mod silence;
pub mod spaces;
pub mod stamp;
pub mod view;

pub use error::{Code, Error};
pub use key::{Key, Part};
pub use record::{Opaque, Record};
pub use ruling::{Ruling, Stop};
pub use view::{Deferred, Env, Scan, SessionId, View};
