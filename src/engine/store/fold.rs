//! A long call as a series of short transactions, between which other tabs can write.

use crate::engine::{Ruling, View};

pub trait Fold: 'static {
    type Chunk: 'static;

    /// The kind of transaction that the next chunk needs, or `None` when the call is done.
    fn next(&self) -> Option<Need>;
    /// The rule for the next chunk. It may run many times, so it must change nothing in `self`.
    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk>;
    /// Takes in a chunk's result, once its transaction has succeeded.
    fn absorb(&mut self, chunk: Self::Chunk);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Scan,
    Write,
}
