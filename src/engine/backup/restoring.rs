//! Filling an empty store with a backup's records, and making it safe to use.
//!
//! Each rule here is a cohort of its own, and all share one transaction. If any rule fails, the
//! transaction must be rolled back.

use std::rc::Rc;

use super::copied::Copied;
use super::source_header::Source;
use crate::engine::halt::{self, Cause};
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::queue::{self, Departure, Spec};
use crate::engine::store::codec::codec;
use crate::engine::store::definitions;
use crate::engine::store::header;
use crate::engine::store::journal::is_copied;
use crate::engine::store::kind;
use crate::engine::store::notice::Notice;
use crate::engine::store::record::Envelope;
use crate::engine::store::view::Hit;
use crate::engine::{Code, Error, Key, Record, Ruling, Scan, View, series};

/// A store with none of these kinds counts as empty. It holds only settings, such as a queue's options,
/// and the file's settings replace them.
const CONTENT_KINDS: [&str; 7] = [
    kind::SEQUENCE,
    kind::SERIES,
    kind::DOCUMENT,
    kind::CHAIN,
    kind::LINK,
    kind::DECK,
    kind::GATE,
];

/// How far a restore has come.
#[derive(Clone)]
pub struct Restore {
    file_id: String,
    source: Source,
    /// The highest key restored so far. A record above it must be new, so the store need not
    /// be read to check.
    highest: Key,
    documents: i64,
    /// The last counter whose granted ranges `finish` has dropped.
    last_counter: Key,
}

/// The result of a restore. It is stored under `["x", 1]`, so that restoring the same file again gives
/// the same answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    file_id: String,
    pub source_id: String,
    pub made_at_ms: i64,
    pub was_halted: bool,
    pub documents: i64,
    pub jobs: i64,
}

codec! { struct Receipt { file_id, source_id, made_at_ms, was_halted, documents, jobs } }

impl Record for Receipt {}

pub enum Progress {
    UnderWay(Restore),
    Done(Rc<Receipt>),
}

impl Restore {
    /// Begins a restore, or gives the receipt if the store was already filled from this file.
    /// This rule scans.
    pub fn begin(view: &mut View, file_id: &str) -> Ruling<Progress> {
        let receipt = view.get::<Receipt>(&receipt_key())?;
        if let Some(receipt) = receipt.filter(|receipt| receipt.file_id == file_id) {
            return Ok(Progress::Done(receipt));
        }
        for kind in CONTENT_KINDS {
            let first = Scan {
                keys_only: true,
                ..Scan::prefix(Key::new(kind), 1)
            };
            if let Some(Hit { key, .. }) = view.scan(first)?.first() {
                return Err(Error::new(Code::Conflict, format!(
                    "restore needs a store with no counter, document, link or job, and this one \
                     holds {key}. Restore under another name, or save what it holds and destroy it."
                )).into());
            }
        }
        Ok(Progress::UnderWay(Self {
            file_id: file_id.into(),
            source: Source::default(),
            highest: Key::new(""),
            documents: 0,
            last_counter: Key::new(kind::SERIES),
        }))
    }

    /// Writes the file's next records. A record may replace or delete an earlier one.
    pub fn put(&self, view: &mut View, records: &[Copied]) -> Ruling<Progress> {
        let mut next = self.clone();
        let may_be_stored =
            |key: &Key, highest: &Key| key <= highest && key.is_of_kind(kind::DOCUMENT);
        for (key, _) in records {
            if may_be_stored(key, &self.highest) {
                view.want(key);
            }
        }
        for (key, stored) in records {
            if let (true, Some(stored)) = (key == header::key(), stored) {
                next.source.read_header(&stored.bytes)?;
                continue;
            }
            if let (true, Some(stored)) = (key == definitions::key(), stored) {
                next.source.read_definitions(&stored.bytes)?;
                continue;
            }
            if !is_copied(key)
                || key == definitions::key()
                || *key <= Key::new("")
                || *key > Key::new(kind::FAREWELL)
            {
                return Err(misshapen().into());
            }
            let was_stored = may_be_stored(key, &next.highest) && view.envelope(key)?.is_some();
            next.documents -= i64::from(was_stored);
            next.highest = next.highest.max(key.clone());
            let Some(stored) = stored else {
                view.delete(key.clone());
                continue;
            };
            next.documents += i64::from(key.is_of_kind(kind::DOCUMENT));
            let record = Envelope::of_body(stored.bytes.clone(), stored.value.clone());
            view.write(key.clone(), record);
        }
        Ok(Progress::UnderWay(next))
    }

    /// Call this after the last record, and repeat it until it gives `Done`. This rule scans.
    pub fn finish(&self, view: &mut View, made_at_ms: i64) -> Ruling<Progress> {
        let counters = view.scan(Scan {
            lower: self.last_counter.clone(),
            skip_start: true,
            ..Scan::prefix(Key::new(kind::SERIES), CHUNK_ITEMS)
        })?;
        if let Some(last) = counters.last() {
            series::drop_ranges(view, &counters)?;
            let last_counter = last.key.clone();
            return Ok(Progress::UnderWay(Self {
                last_counter,
                ..self.clone()
            }));
        }

        let source = self.source.adopt(view)?;
        let reason = "The store was restored from a backup.";
        halt::impose(view, Cause::Restored, reason.into())?;
        let Some(jobs) = hold_queues(view)? else {
            return Ok(Progress::UnderWay(self.clone()));
        };
        for definition in definitions::get(view)?.iter() {
            let (kind, name) = (definition.kind, definition.name.clone());
            view.notify(Notice::Changed { kind, name });
        }
        let receipt = Rc::new(Receipt {
            file_id: self.file_id.clone(),
            source_id: source.store_id,
            made_at_ms,
            was_halted: source.was_halted,
            documents: self.documents,
            jobs,
        });
        view.replace(receipt_key(), receipt.clone(), None);
        Ok(Progress::Done(receipt))
    }
}

/// Pauses every queue, and takes back the claims of the source store's sessions without counting a
/// crash. Gives the count of jobs, or `None` if so many have fallen due that this must be called again.
fn hold_queues(view: &mut View) -> Ruling<Option<i64>> {
    for summary in queue::summaries(view)? {
        let mut recovered = Vec::new();
        for (session, _) in summary.claims {
            if !recovered.contains(&session) {
                queue::recover(view, session, Departure::Left)?;
                recovered.push(session);
            }
        }
    }
    let mut jobs = 0_i64;
    for definition in definitions::get(view)?.all(definitions::Kind::Queue) {
        let spec = Spec::named(&definition.name);
        queue::pause(view, &spec, None)?;
        let queue::Progress::Done(counts) = queue::counts(view, &spec)? else {
            return Ok(None);
        };
        jobs = counts.by_state.into_iter().fold(jobs, i64::saturating_add);
    }
    Ok(Some(jobs))
}

fn receipt_key() -> Key {
    Key::new(kind::HALTS).number(1)
}

pub(super) fn misshapen() -> Error {
    Error::new(Code::Corrupt, "The backup file does not hold a store.")
}
