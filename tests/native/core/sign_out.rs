use counterfoil::engine::Code;
use counterfoil::engine::sessions::sign_out::{has_happened_since, note};
use counterfoil::engine::store::header;
use counterfoil::engine::store::memory::MemoryStore;

use crate::support::{assert_fails, store};

fn sign_in(store: &mut MemoryStore) {
    store.admission = None;
    store.admission = Some(store.run(header::present_admission).unwrap());
}

fn concerns(store: &mut MemoryStore, opened_at_ms: i64) -> bool {
    sign_in(store);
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
fn a_sign_out_refuses_every_earlier_handle_whatever_the_clock_says() {
    let mut store = store();
    let first = store.admission.clone();
    store.run(note).unwrap();
    store.now_ms -= 60_000;
    for _ in 0..2 {
        assert_fails(store.run(|_| Ok(())), Code::Closed, "everywhere");
        sign_in(&mut store);
        store.run(note).unwrap();
    }
    store.admission = first;
    assert_fails(store.run(|_| Ok(())), Code::Closed, "everywhere");
}
