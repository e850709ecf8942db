//! Sequences and series as callers meet them: caches, range sources, and the calls that take
//! several turns.

mod chain;
mod changes;
mod closing;
mod date_memories;
mod fold;
mod import_order;
mod importing;
mod issuing;
mod refill;
mod sequence_cache;
mod supplies;

pub use chain::{Checker, ask_for_value, composer, rejection, thrown_by, verify};
pub use changes::announce_changes;
pub use closing::{Measure, WriteClosing, issue_closing};
pub use date_memories::DateMemories;
pub use fold::fold;
pub use import_order::ImportOrder;
pub use importing::{WriteRows, import};
pub use issuing::{IssueOne, issue};
pub use refill::{AbandonRefill, BeginRefill, FinishRefill, Supplier};
pub use sequence_cache::{Draw, Drawn, SequenceCaches};
pub use supplies::Supplies;
