//! Reading a store for a backup. The records that it gives, applied in order, make the store as it
//! stood at the last read.
//!
//! A small store is read in one transaction. A larger one is read in key order, a portion at a time,
//! and each portion begins with those records behind the cursor that the journal says have changed.

use super::copied::{Copied, Copies};
use crate::engine::limits::{
    BACKUP_PORTION_RECORDS, BACKUP_WHOLE_RECORDS, CHUNK_BYTES, CHUNK_ITEMS, READ_ITEMS,
};
use crate::engine::store::codec::{Codec, Reader};
use crate::engine::store::header;
use crate::engine::store::journal::is_copied;
use crate::engine::store::journal::{self, Entry};
use crate::engine::store::notice::Notice;
use crate::engine::store::view::{Hit, Records, Slot};
use crate::engine::{Code, Error, Key, Ruling, Scan, SessionId, View};

/// How many times longer a read may be than the one before it.
const GROWTH: usize = 8;
/// Journal entries in one portion.
const ENTRIES_AT_ONCE: usize = 64;

/// How far a backup has come.
#[derive(Clone)]
pub struct Backup {
    reader: (SessionId, u64),
    next_entry: i64,
    cursor: Cursor,
    /// How far the backup has fallen behind: the records that changed minus the records read, counted
    /// since it last caught up.
    arrears: usize,
    allows_lost: bool,
}

pub struct Portion {
    pub records: Vec<Copied>,
    /// The records that could not be read, and that `records` therefore deletes.
    pub lost: Vec<Key>,
    /// The state for the next read, or `None` if this portion is the last.
    pub next: Option<Backup>,
    /// The store changes faster than it is being read, so the next read must not wait.
    pub is_behind: bool,
    /// Whether other calls have written since the previous read.
    pub is_contended: bool,
}

#[derive(Clone)]
struct Cursor {
    /// Every record up to this key has been read.
    last: Key,
    /// The current run, which is the records that share a kind and a name: its end key, and how many
    /// records to read at once. A value's size is unknown until it is read, so each run begins by
    /// reading a single record.
    run: Option<(Key, usize)>,
}

/// Reads the whole store, or gives `None` if it is too large for one transaction. This rule scans, and
/// writes nothing.
pub fn read_whole(view: &mut View) -> Ruling<Option<Vec<Copied>>> {
    let (hits, is_done) = Cursor::start().read_on(view, BACKUP_WHOLE_RECORDS)?;
    if !is_done {
        return Ok(None);
    }
    let mut copies = Copies::new(false);
    copies.add_header(view)?;
    copies.add_hits(&hits)?;
    Ok(Some(copies.records))
}

impl Backup {
    /// Begins a backup. Once this has committed, every commit writes to the journal until [`Self::end`]
    /// is called or the backup's session is recovered.
    pub fn begin(view: &mut View) -> Ruling<Self> {
        let reader = (view.session(), view.random());
        // The other sessions then watch this one, and end its backup if it dies.
        view.notify(Notice::Holding { session: reader.0 });
        Ok(Self {
            reader,
            next_entry: journal::join(view, reader)?,
            cursor: Cursor::start(),
            arrears: 0,
            allows_lost: false,
        })
    }

    /// Whether to leave out a record that cannot be read, instead of failing.
    pub fn allowing_lost(self, allows_lost: bool) -> Self {
        Self {
            allows_lost,
            ..self
        }
    }

    pub fn end(&self, view: &mut View) -> Ruling<()> {
        journal::leave(view, &|reader| reader == self.reader)
    }

    /// Reads the next portion. This rule scans, and writes nothing.
    pub fn read(&self, view: &mut View) -> Ruling<Portion> {
        header::get(view)?;
        let journal = journal::load(view)?.filter(|journal| journal.readers.contains(&self.reader));
        let message = "The backup ended when its page was left or went silent. Begin another.";
        let length = journal
            .ok_or_else(|| Error::new(Code::Aborted, message))?
            .length;

        let mut next = self.clone();
        let changed = next.read_journal(view, length)?;
        let stale = || changed.keys().filter(|&key| *key <= self.cursor.last);
        stale().for_each(|key| view.want(key));
        let (hits, is_done) = match next.next_entry == length {
            true => next.cursor.read_on(view, BACKUP_PORTION_RECORDS)?,
            false => (Vec::new(), false),
        };
        let mut copies = Copies::new(self.allows_lost);
        // The header is copied at the start, so that a restore can refuse a newer format at once. It is
        // copied again at the end, since it may have changed.
        if is_done || self.cursor.last == Cursor::start().last {
            copies.add_header(view)?;
        }
        for key in stale() {
            copies.add(key, view.envelope(key)?.as_deref())?;
        }
        copies.add_hits(&hits)?;
        next.arrears = (self.arrears + changed.len()).saturating_sub(hits.len());
        Ok(Portion {
            records: copies.records,
            lost: copies.lost,
            is_behind: next.arrears > 0,
            is_contended: self.next_entry < length,
            next: (!is_done).then_some(next),
        })
    }

    /// Reads the next journal entries, and gives the keys that they list. The map's values are unused.
    fn read_journal(&mut self, view: &mut View, length: i64) -> Ruling<Records> {
        let unread = (self.next_entry..length).take(ENTRIES_AT_ONCE);
        unread
            .clone()
            .for_each(|index| view.want(&journal::entry_key(index)));
        let mut changed = Records::new();
        for index in unread {
            let entry = view.require::<Entry>(&journal::entry_key(index))?;
            let mut reader = Reader::new(&entry.0);
            while let Some([_, ..]) = reader.rest() {
                changed.insert(Key::from_parts(&Vec::read(&mut reader)), Slot::Absent);
            }
            self.next_entry = index + 1;
            if changed.len() >= BACKUP_PORTION_RECORDS {
                break;
            }
        }
        Ok(changed)
    }
}

impl Cursor {
    fn start() -> Self {
        Self {
            last: Key::new(""),
            run: None,
        }
    }

    /// Reads on from the cursor, and gives about `most` records, or fewer if they are large or lie in
    /// short runs. Also tells whether the end of the store was reached.
    fn read_on(&mut self, view: &mut View, most: usize) -> Ruling<(Vec<Hit>, bool)> {
        let (mut found, mut bytes) = (Vec::new(), 0);
        for _ in 0..most / READ_ITEMS {
            let everything = (Key::from_parts(&[]).end(), 1);
            let (upper, limit) = self.run.take().unwrap_or(everything);
            let hits = view.scan(Scan {
                upper: upper.clone(),
                skip_start: true,
                ..Scan::prefix(self.last.clone(), limit)
            })?;
            let Some(last) = hits.last() else {
                if upper.parts().is_empty() {
                    return Ok((found, true));
                }
                continue;
            };
            let parts = last.key.parts();
            let end_of = |count: usize| Key::from_parts(&parts[..count.min(parts.len())]).end();
            if !is_copied(&last.key) {
                self.last = end_of(1);
                continue;
            }
            let mut largest_bytes = 1;
            // Measuring a value costs about as much as reading it, so a long read is sampled.
            let stride = hits.len().div_ceil(READ_ITEMS);
            for envelope in hits
                .iter()
                .step_by(stride)
                .filter_map(|hit| hit.envelope.as_ref())
            {
                let value_bytes = envelope.value_bytes(view.locale()).min(CHUNK_BYTES);
                bytes += value_bytes * stride;
                largest_bytes = largest_bytes.max(value_bytes);
            }
            let fitting = (CHUNK_BYTES / largest_bytes).min(CHUNK_ITEMS);
            self.run = (hits.len() == limit).then(|| (end_of(2), fitting.min(limit * GROWTH)));
            self.last = last.key.clone();
            found.extend_from_slice(&hits);
            if found.len() >= most || bytes >= CHUNK_BYTES {
                break;
            }
        }
        Ok((found, false))
    }
}
