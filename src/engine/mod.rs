//! Every rule, with no JS types, no async and no clock.
//!
//! A rule is a function of a [`Tx`]. It stops with a miss when it needs a record that has not been
//! fetched; the [`batch`] fetches what was missed and runs it again.

pub mod additions;
pub mod batch;
pub mod codec;
pub mod document;
pub mod error;
pub mod feature;
pub mod forecast;
pub mod header;
pub mod key;
pub mod limits;
pub mod locale;
#[cfg(not(target_arch = "wasm32"))]
pub mod memory;
pub mod notice;
#[cfg(feature = "numbering")]
pub mod numbering;
pub mod plan;
pub mod queue;
pub mod record;
pub mod silence;
pub mod spaces;
pub mod stamp;
pub mod tx;

pub use error::{Code, Error};
pub use key::{Key, Part};
pub use record::{Opaque, Record};
pub use tx::{Env, Late, Scan, SessionId, Step, Stop, Tx};
