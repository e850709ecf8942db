//! The core: keys, records, the header, and how a cohort of rules reads and writes them. It imports
//! nothing from the folders beside it.

pub mod additions;
pub mod cache;
pub mod codec;
pub mod cohort;
pub mod deferred;
pub mod definitions;
pub mod feature;
mod fetched;
pub mod fold;
mod head;
pub mod header;
pub mod journal;
pub mod key;
pub mod kind;
pub mod locale;
#[cfg(not(target_arch = "wasm32"))]
pub mod memory;
mod neighbours;
pub mod notice;
pub mod plan;
pub mod record;
pub mod ruling;
pub mod scan;
pub mod stamp;
pub mod upgrade;
pub mod view;

pub use fold::{Fold, Need};
