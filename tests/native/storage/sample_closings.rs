//! A series with a trail, a closing that has put a day off, and changes that are yet to be covered.

use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Error, halt};

use crate::closings::support::Shop;
use crate::ledger::support::instant_ms;

pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    let mut shop = Shop::on(std::mem::replace(store, crate::support::store()));
    let now_ms = std::mem::replace(
        &mut shop.books.store.now_ms,
        instant_ms("2026-03-10T12:00:00Z"),
    );
    // The other samples' clock must stay the latest that the guard has seen.
    shop.books.store.trusts_clock = true;
    shop.sell(2, &[1, 10]);
    shop.close();
    shop.sell(3, &[100]);
    shop.close_through(1);
    shop.amend(1, "2");
    shop.void(2);
    *store = shop.books.store;
    (store.now_ms, store.trusts_clock) = (now_ms, false);
    Ok(())
}

pub fn assert_held_by(mut store: MemoryStore) {
    store.run(|view| halt::resume(view, "checked")).unwrap();
    store.trusts_clock = true;
    let mut shop = Shop::on(store);
    assert_eq!(shop.books.prune("2026-04-01"), 0);
    assert_eq!(shop.close(), "+1 -1 ?0 =91 [R-A-3..R-A-3/0]");
}
