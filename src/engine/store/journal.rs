//! The journal. While a backup reads a store in parts, every commit lists the keys that it writes or
//! deletes, so that the backup can read those again. No rule has to know of this.
//!
//! A snapshot would hold the store for as long as the stream's reader likes. A list of the kinds of
//! record, and of how each changes, would break with every feature.

use super::codec::{Codec, codec};
use super::feature::Feature;
use super::header::{self, Header};
use super::kind;
use super::view::Slot;
use crate::engine::{Error, Key, Record, Ruling, SessionId, View};

/// The journal's state. It is stored as an addition of the header while any backup is under way.
#[derive(Default)]
pub(crate) struct Journal {
    /// The count of the journal's entries.
    pub length: i64,
    /// Format 2 kept a flag here, which means nothing now.
    unused: bool,
    /// Each backup's session, and a random number that tells it apart from that session's other backups.
    pub readers: Vec<(SessionId, u64)>,
}

codec! { struct Journal { length, unused, readers } }

/// Stored under `["j", index]`: one cohort's keys, each as its parts. A key may come several times.
pub(crate) struct Entry(pub Vec<u8>);

codec! { struct Entry { 0 } }

impl Record for Entry {}

/// Adds the keys that a rule wrote to the journal. This runs after every rule, so that a
/// backup misses no write.
pub(in crate::engine) fn note_writes(view: &mut View) -> Ruling<()> {
    if view.effects.writes.is_empty() {
        return Ok(());
    }
    let Some(mut journal) = load(view)? else {
        return Ok(());
    };
    let mut keys = Vec::new();
    for key in view.effects.writes.keys().filter(|key| is_copied(key)) {
        key.parts().write(&mut keys);
    }
    if keys.is_empty() {
        return Ok(());
    }
    // The calls of a cohort share an entry.
    let latest = entry_key(journal.length - 1);
    match view.written(&latest).and_then(Slot::envelope) {
        Some(envelope) => keys.extend_from_slice(&envelope.read::<Entry>(&latest)?.0),
        None => journal.length += 1,
    }
    view.put(entry_key(journal.length - 1), Entry(keys));
    save(view, &journal)
}

/// The sessions that have a backup under way.
pub fn sessions(view: &View) -> Result<impl Iterator<Item = SessionId> + use<>, Error> {
    let readers = load(view)?.unwrap_or_default().readers;
    Ok(readers.into_iter().map(|(session, _)| session))
}

/// Ends the backups of a session that has gone.
pub fn recover(view: &mut View, session: SessionId) -> Ruling<()> {
    leave(view, &|(reader, _)| reader == session)
}

/// Registers a backup as a reader of the journal. Gives the index that the journal's next
/// entry will have.
pub(crate) fn join(view: &mut View, reader: (SessionId, u64)) -> Ruling<i64> {
    header::get(view)?;
    let mut journal = load(view)?.unwrap_or_default();
    journal.readers.push(reader);
    save(view, &journal).map(|()| journal.length)
}

/// Removes the readers that `is_leaving` picks, and deletes the journal if none is left.
pub(crate) fn leave(view: &mut View, is_leaving: &dyn Fn((SessionId, u64)) -> bool) -> Ruling<()> {
    header::get(view)?;
    let Some(mut journal) = load(view)? else {
        return Ok(());
    };
    journal.readers.retain(|&reader| !is_leaving(reader));
    if !journal.readers.is_empty() {
        return save(view, &journal);
    }
    (0..journal.length).for_each(|index| view.delete(entry_key(index)));
    view.set_addition::<Header>(header::key(), Feature::JOURNAL, None::<&Journal>)
}

/// The header must have been read.
pub(crate) fn load(view: &View) -> Result<Option<Journal>, Error> {
    let key = header::key();
    view.additions_under(key).get(Feature::JOURNAL, key)
}

pub(crate) fn entry_key(index: i64) -> Key {
    Key::new(kind::JOURNAL).number(index)
}

fn save(view: &mut View, journal: &Journal) -> Ruling<()> {
    view.set_addition::<Header>(header::key(), Feature::JOURNAL, Some(journal))
}

/// The kinds that a backup leaves out. The header is copied separately, and the other kinds mean
/// something only in their own store.
const UNCOPIED_KINDS: [&str; 5] = [
    kind::BALLAST,
    kind::HEAD,
    kind::JOURNAL,
    kind::SIGN_OUT,
    kind::FAREWELL,
];

pub(crate) fn is_copied(key: &Key) -> bool {
    !UNCOPIED_KINDS.iter().any(|kind| key.is_of_kind(kind))
}
