//! A long call as a series of short transactions, between which other tabs can write.

use crate::engine::{Ruling, View};

pub trait Fold: 'static {
    type Chunk: 'static;

    /// The kind of transaction that the next chunk needs, or `None` when the call is done.
    fn next(&self) -> Option<Need>;
    /// A rule: it may run many times, and it changes nothing in `self`.
    fn decide(&self, view: &mut View) -> Ruling<Self::Chunk>;
    /// Takes what a chunk gave, once its transaction has ended well.
    fn absorb(&mut self, chunk: Self::Chunk);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Scan,
    Write,
}
