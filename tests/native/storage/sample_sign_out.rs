//! The note of a sign-out, in the fixture of format 2.

use counterfoil::engine::Error;
use counterfoil::engine::sessions::sign_out;
use counterfoil::engine::store::header;
use counterfoil::engine::store::memory::MemoryStore;

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    store.run(sign_out::note)?;
    store.admission = None;
    store.admission = Some(store.run(header::present_admission)?);
    Ok(())
}

pub fn assert_held_by(mut store: MemoryStore) {
    store.now_ms = i64::MAX / 2;
    let has_happened = store.run(|view| sign_out::has_happened_since(view, 0));
    assert!(has_happened.unwrap());
}
