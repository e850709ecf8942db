//! Text as people type and paste it.

pub mod folding;
pub mod lookalikes;
pub mod spaces;
