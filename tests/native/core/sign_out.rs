use counterfoil::engine::sessions::sign_out::{has_happened_since, note};
use counterfoil::engine::store::header;
use counterfoil::engine::store::memory::MemoryStore;

use crate::support::store;

fn concerns(store: &mut MemoryStore, opened_at_ms: i64) -> bool {
    store
        .run(move |view| has_happened_since(view, opened_at_ms))
        .unwrap()
}

#[test]
fn a_sign_out_concerns_only_the_handles_that_were_opened_before_it() {
    let mut store = store();
    let at_ms = store.now_ms;
    assert!(!concerns(&mut store, at_ms - 1));
    store.run(note).unwrap();
    assert!(concerns(&mut store, at_ms - 1));
    assert!(!concerns(&mut store, at_ms));
}

#[test]
fn a_sign_out_spares_a_handle_opened_after_the_clock_was_set_back() {
    let mut store = store();
    store.run(note).unwrap();
    store.now_ms -= 60_000;
    let opened_at_ms = store.now_ms - 1;
    assert!(!concerns(&mut store, opened_at_ms));
}

#[test]
fn a_sign_out_raises_the_format() {
    let mut store = store();
    assert_eq!(store.run(header::get).unwrap().format, 1);
    store.run(note).unwrap();
    assert_eq!(store.run(header::get).unwrap().format, 2);
}
