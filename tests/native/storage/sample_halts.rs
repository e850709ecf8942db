//! What halts and backups add to the sample store: a history, a restore's receipt, and a journal.

use counterfoil::engine::backup::{Backup, Progress, Restore, read_whole};
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::store::journal;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Error, Key, SessionId, halt};

use crate::support::store;

/// It died while its backup was under way.
pub const BACKING_UP: SessionId = 11;
pub const FILE_ID: &str = "1-2-3-4";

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

pub fn assert_held_by(mut store: MemoryStore) {
    let [past] = &store.run(halt::history).unwrap()[..] else {
        panic!("the history has one halt");
    };
    assert_eq!(
        (&*past.halt.reason, &*past.resume_reason),
        ("moving", "stayed")
    );
    assert_eq!(past.resumed_at_ms - past.halt.at_ms, 1_000);
    let Ok(Progress::Done(receipt)) = store.run(|view| Restore::begin(view, FILE_ID)) else {
        panic!("the receipt answers a repeat");
    };
    assert_eq!((&*receipt.source_id, receipt.documents), ("memory", 0));

    let entry = Key::new("j").number(0);
    assert!(store.records.contains_key(&entry));
    store
        .run(|view| journal::recover(view, BACKING_UP))
        .unwrap();
    assert!(!store.records.contains_key(&entry));
}

fn restored() -> Result<MemoryStore, Error> {
    let (records, mut target) = (store().run(read_whole)?.unwrap_or_default(), store());
    let made_at_ms = target.now_ms;
    let mut progress = target.run(|view| Restore::begin(view, FILE_ID))?;
    if let Progress::UnderWay(restore) = progress {
        progress = target.run(move |view| restore.put(view, &records))?;
    }
    while let Progress::UnderWay(restore) = progress {
        progress = target.run(move |view| restore.finish(view, made_at_ms))?;
    }
    Ok(target)
}

#[test]
fn the_sample_holds_what_was_added() {
    let mut store = store();
    add_to(&mut store).unwrap();
    assert_held_by(store);
}
