//! A long job as a series of short transactions, between which other tabs can write.

use crate::engine::{Step, Tx};

pub trait Fold: 'static {
    type Chunk: 'static;

    /// The kind of transaction that the next step needs, or `None` when the job is done.
    fn next(&self) -> Option<Mode>;
    /// A rule: it may run many times, and it changes nothing in `self`.
    fn step(&self, tx: &mut Tx) -> Step<Self::Chunk>;
    /// Takes what a step gave, once its transaction has ended well.
    fn absorb(&mut self, chunk: Self::Chunk);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Scan,
    Write,
}
