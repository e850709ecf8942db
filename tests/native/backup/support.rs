//! Shared by the tests of halts and backups.

use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::backup::{
    Backup, Copied, Portion, Progress, Receipt, Restore, read_whole,
};
use counterfoil::engine::halt::{self, Halt};
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::store::codec::{Codec, Reader};
use counterfoil::engine::store::header;
use counterfoil::engine::store::memory::{MemoryStore, spilled};
use counterfoil::engine::store::record::Stored;
use counterfoil::engine::store::stamp::Stamp;
use counterfoil::engine::{Error, Key};

use crate::storage::sample::text_of;

pub const MADE_AT_MS: i64 = 1_767_225_000_000;

/// Each record's body and value.
pub type Image = BTreeMap<Key, (Vec<u8>, Option<String>)>;

pub fn ids() -> Sequence {
    Sequence::new("ids".into(), SequenceOptions::default()).unwrap()
}

pub fn halt_in_force(store: &mut MemoryStore) -> Option<Halt> {
    store.run(halt::state).unwrap().halt
}

pub fn kind_of(key: &Key) -> String {
    key.parts()[0].to_string()
}

/// What a backup must hold of the store, apart from its header.
pub fn image_of(store: &MemoryStore) -> Image {
    let without_envelope = |(key, stored): (&Key, &Stored)| {
        let mut reader = Reader::new(&stored.bytes[..stored.bytes.len() - 4]);
        Vec::<Stamp>::read(&mut reader);
        let value = text_of(&stored.value).map(String::from);
        (key.clone(), (reader.rest().unwrap().to_vec(), value))
    };
    let records = spilled(&store.records);
    let copied = records
        .iter()
        .filter(|(key, _)| !["b", "h", "j", "z"].contains(&&*kind_of(key)));
    copied.map(without_envelope).collect()
}

pub fn replay(records: &[Copied]) -> Image {
    let mut image = Image::new();
    for (key, stored) in records.iter().filter(|(key, _)| key != header::key()) {
        let content = |stored: &Stored| {
            (
                stored.bytes.clone(),
                text_of(&stored.value).map(String::from),
            )
        };
        match stored {
            Some(stored) => image.insert(key.clone(), content(stored)),
            None => image.remove(key),
        };
    }
    image
}

pub fn read(store: &mut MemoryStore, backup: &Backup) -> Result<Portion, Error> {
    let backup = backup.clone();
    store.run(move |view| backup.read(view))
}

pub fn end(store: &mut MemoryStore, backup: &Backup) {
    let backup = backup.clone();
    store.run(move |view| backup.end(view)).unwrap();
}

/// Reads the store in portions, and calls `between` after each but the last.
pub fn back_up_in_portions(
    store: &mut MemoryStore,
    mut between: impl FnMut(&mut MemoryStore),
) -> Vec<Copied> {
    let (mut backup, mut records) = (store.run(Backup::begin).unwrap(), Vec::new());
    loop {
        let mut portion = read(store, &backup).unwrap();
        records.append(&mut portion.records);
        let Some(next) = portion.next else { break };
        backup = next;
        between(store);
    }
    end(store, &backup);
    records
}

pub fn back_up(store: &mut MemoryStore) -> Vec<Copied> {
    let whole = store.run(read_whole).unwrap();
    whole.unwrap_or_else(|| back_up_in_portions(store, |_| {}))
}

/// As in its one transaction, a failure leaves the store as it was.
pub fn restore(
    store: &mut MemoryStore,
    file_id: &str,
    records: &[Copied],
) -> Result<Rc<Receipt>, Error> {
    let (before, file_id) = (store.records.clone(), file_id.to_string());
    let mut pages = records.chunks(100).map(<[Copied]>::to_vec);
    let mut progress = store.run(move |view| Restore::begin(view, &file_id));
    loop {
        progress = match (progress, pages.next()) {
            (Ok(Progress::Done(receipt)), _) => return Ok(receipt),
            (Ok(Progress::UnderWay(restore)), Some(page)) => {
                store.run(move |view| restore.put(view, &page))
            }
            (Ok(Progress::UnderWay(restore)), None) => {
                store.run(move |view| restore.finish(view, MADE_AT_MS))
            }
            (Err(error), _) => {
                store.records = before;
                return Err(error);
            }
        };
    }
}
