mod cost;
mod counting;
mod pruning;
mod racing;
pub mod support;
