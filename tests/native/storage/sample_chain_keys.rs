//! A chain that began under a padded key, which the key's other forms must find.

use std::rc::Rc;

use counterfoil::engine::Error;
use counterfoil::engine::chain::{Append, Chain};
use counterfoil::engine::store::memory::MemoryStore;

use crate::chains::support::*;

fn chain() -> Rc<Chain> {
    let linker = TextLinker {
        value_of: message,
        calls: Rc::default(),
    };
    chain_of("padded", &["till"], true, linker)
}

/// Gives the new link's place in its chain.
fn append(store: &mut MemoryStore, till: &str) -> Result<i64, Error> {
    let append = Append {
        key: key(&[till]),
        data: value("opening"),
        ..Append::default()
    };
    Ok(store
        .run(move |view| chain().append(view, &append))?
        .link
        .seq)
}

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    append(store, "01").map(drop)
}

pub fn assert_held_by(mut store: MemoryStore) {
    assert_eq!(append(&mut store, "1").unwrap(), 2);
}
