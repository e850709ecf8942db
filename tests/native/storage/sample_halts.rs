//! What halts and backups add to the sample store: a history, a restore's receipt, and a journal.

use counterfoil::engine::backup::{Backup, Progress, Restore, read_whole};
use counterfoil::engine::memory::MemoryStore;
use counterfoil::engine::numbering::{Sequence, SequenceOptions};
use counterfoil::engine::{Error, Key, SessionId, halt};

use crate::support::store;

/// It died while its backup was under way.
pub const BACKING_UP: SessionId = 11;

/// It leaves numbering running. Call it last: from here on, every commit adds to the journal.
pub fn add_to(store: &mut MemoryStore) -> Result<(), Error> {
    store.run(|view| halt::halt(view, "moving"))?;
    store.now_ms += 1_000;
    store.run(|view| halt::resume(view, "stayed"))?;

    // Only an empty store can be restored, so the receipt comes from another.
    let receipt = Key::new("x").number(1);
    let stored = restored()?.records[&receipt].clone();
    store.records.insert(receipt, stored);

    let own = std::mem::replace(&mut store.session, BACKING_UP);
    store.run(Backup::begin)?;
    store.session = own;
    let noted = Sequence::new("noted".into(), SequenceOptions::default())?;
    store.run(move |view| noted.next(view, &[])).map(drop)
}

fn restored() -> Result<MemoryStore, Error> {
    let (records, mut target) = (store().run(read_whole)?.unwrap_or_default(), store());
    let made_at_ms = target.now_ms;
    let mut progress = target.run(|view| Restore::begin(view, "1-2-3-4"))?;
    if let Progress::UnderWay(restore) = progress {
        progress = target.run(move |view| restore.put(view, &records))?;
    }
    while let Progress::UnderWay(restore) = progress {
        progress = target.run(move |view| restore.finish(view, made_at_ms))?;
    }
    Ok(target)
}

#[test]
fn the_sample_has_a_record_of_each_kind_and_still_draws_numbers() {
    let mut store = store();
    add_to(&mut store).unwrap();
    for key in [("j", 0), ("x", 0), ("x", 1)] {
        assert!(store.records.contains_key(&Key::new(key.0).number(key.1)));
    }
    store.run(halt::check).unwrap();
}
