//! Shared by the tests of halts and backups.

use counterfoil::engine::halt::{self, Halt};
use counterfoil::engine::memory::MemoryStore;
use counterfoil::engine::numbering::{Sequence, SequenceOptions};

pub fn ids() -> Sequence {
    Sequence::new("ids".into(), SequenceOptions::default()).unwrap()
}

pub fn halt_in_force(store: &mut MemoryStore) -> Option<Halt> {
    store.run(halt::state).unwrap().halt
}
