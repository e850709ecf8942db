//! A seal for every device, and the void of another device's document.

use std::rc::Rc;

use counterfoil::engine::store::feature::Feature;
use counterfoil::engine::store::header::{self, Header};
use counterfoil::engine::store::kind;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::Date;
use counterfoil::engine::{Error, Key};

use crate::chains::support::{TextLinker, chain_of, message, text};
use crate::device_keys::support::*;

fn series() -> Rc<Series> {
    let linker = TextLinker {
        value_of: message,
        calls: Rc::default(),
    };
    let chain = chain_of("devices", &["device"], true, linker);
    series_by("D", &["device", "type"], Some(&chain))
}

fn which() -> Locator {
    Locator::Text("D-3-A-1".into())
}

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    store.run(|view| series().issue(view, &sale(&["3", "A"])))?;
    number(store, 7);
    store.run(|view| series().void(view, &which(), "mistake", None))?;
    store.run(|view| series().seal(view, &parts(&["*", "A"]), Date::Instant(view.now()), true))?;
    // The other samples draw from series that a tied store refuses, so the tie and its log go again.
    store.run(|view| {
        let page = Key::new(kind::LOG).number(0);
        view.envelope(&page)?;
        view.delete(page);
        view.set_addition::<Header>(header::key(), Feature::LOG, None::<&()>)?;
        view.set_addition::<Header>(header::key(), Feature::TIE, None::<&()>)
    })
}

pub fn assert_held_by(mut store: MemoryStore) {
    let found = store.run(|view| series().find(view, &which())).unwrap();
    let void = found.unwrap().document.links.void.unwrap();
    assert_eq!(text(&void.value), "1:void:D-3-A-1:10:");
    for (kind, is_sealed) in [("A", true), ("B", false)] {
        let through = store.run(move |view| series().sealed_through(view, &parts(&["9", kind])));
        assert_eq!(through.unwrap().is_some(), is_sealed);
    }
}
