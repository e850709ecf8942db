//! The backfill logs what a store held before it was tied. It walks the records in key order while other
//! tabs go on selling. An event of a record that it has yet to reach is not logged by its own rule, so
//! each is logged once, and never before its document's issue.

use super::contact::Contact;
use super::log::{EventKind, Log};
use super::noting::replaced_data_key;
use super::tie;
use crate::engine::chain::{Link, LinkKind};
use crate::engine::counters::table;
use crate::engine::limits::CHUNK_ITEMS;
use crate::engine::series::SeriesOptions;
use crate::engine::series::counter::state::Counter;
use crate::engine::store::definitions::{self, Definitions, Kind};
use crate::engine::store::view::Hit;
use crate::engine::store::{header, kind};
use crate::engine::{Key, Ruling, Scan, View};

/// The kinds of record that give events, in key order.
const SOURCES: [(&str, EventKind); 4] = [
    (kind::LINK, EventKind::Link),
    (kind::SERIES, EventKind::Grant),
    (kind::DOCUMENT, EventKind::Issue),
    (kind::VOID, EventKind::Void),
];

/// Starts a new log, in which everything that the store holds is yet to be entered. This also mends a
/// log that has lost a page, since the server passes over the documents that it has.
pub fn start(view: &mut View) -> Ruling<()> {
    let mut contact = Contact::get(view)?;
    contact.start_new_log(view);
    contact.save(view)?;
    let holds_records = header::get(view)?.has_definitions;
    let log = Log {
        backfilling_after: holds_records.then(Vec::new),
        ..Log::default()
    };
    log.save(view)
}

/// The keys of the next links that belong to documents, and so are no events of their own. This is a rule
/// apart from `advance`, because in Chromium a transaction that has read a lost value cannot commit.
pub fn survey(view: &mut View) -> Ruling<Vec<Key>> {
    let Some(last) = Log::get(view)?.backfilling_after else {
        return Ok(Vec::new());
    };
    let hits = view.scan(next_of(kind::LINK, &Key::from_parts(&last)))?;
    let is_of_document = |hit: &&Hit| {
        (hit.read::<Link>()).is_ok_and(|link| matches!(link.kind, LinkKind::Issue | LinkKind::Void))
    };
    Ok((hits
        .iter()
        .filter(is_of_document)
        .map(|hit| hit.key.clone()))
    .collect())
}

/// Logs the next records, but for those that `survey` gave. Gives true once none is left. This rule
/// scans, so no write may come before it in its cohort.
pub fn advance(view: &mut View, surveyed: &[Key]) -> Ruling<bool> {
    let mut log = Log::get(view)?;
    let (Some(last), Some(tie)) = (log.backfilling_after.take(), tie::get(view)?) else {
        return Ok(true);
    };
    for (record_kind, event_kind) in SOURCES {
        let hits = view.scan(Scan {
            keys_only: event_kind != EventKind::Grant,
            ..next_of(record_kind, &Key::from_parts(&last))
        })?;
        if let (EventKind::Issue, Some(first), Some(last)) = (event_kind, hits.first(), hits.last())
        {
            delete_replaced_data(view, &first.key, &last.key)?;
        }
        for hit in hits.iter().filter(|hit| !surveyed.contains(&hit.key)) {
            let key = match event_kind {
                EventKind::Grant => latest_grant(hit, &*definitions::get(view)?),
                _ => Some(hit.key.clone()),
            };
            if let Some(key) = key {
                log.append(view, (event_kind, &key), tie.version, 0)?;
            }
        }
        if let Some(hit) = hits.last() {
            log.backfilling_after = Some(hit.key.parts());
            break;
        }
    }
    log.backfilled_through = log.length;
    log.save(view)?;
    Ok(log.backfilling_after.is_none())
}

/// Deletes the data that an earlier log kept for the unsent amendments of the documents from `first` to
/// `last`. The new log has no such amendments, so its issues must carry the documents as they stand.
fn delete_replaced_data(view: &mut View, first: &Key, last: &Key) -> Ruling<()> {
    let kept = view.scan(Scan {
        lower: replaced_data_key(first, 0),
        upper: replaced_data_key(last, i32::MAX.into()),
        keys_only: true,
        ..Scan::prefix(Key::new(kind::REPLACED_DATA), i32::MAX as usize)
    })?;
    kept.iter().for_each(|hit| view.delete(hit.key.clone()));
    Ok(())
}

fn next_of(record_kind: &str, last: &Key) -> Scan {
    let all = Scan::prefix(Key::new(record_kind), CHUNK_ITEMS);
    Scan {
        lower: all.lower.clone().max(last.clone()),
        skip_start: true,
        ..all
    }
}

/// For a counter that has ranges, its key with the highest number that it has used or been granted in place
/// of the 0.
fn latest_grant(hit: &Hit, definitions: &Definitions) -> Option<Key> {
    table::is_counter(&hit.key).then_some(())?;
    let mut stem = hit.key.parts();
    stem.pop();
    let series = definitions.definition(Kind::Series, &stem.get(1)?.to_string())?;
    series.read::<SeriesOptions>().ok()?.ranges.then_some(())?;
    let counter = hit.read::<Counter>().ok()?;
    let granted = (counter.grants.latest_size > 0).then_some(counter.grants.highest);
    Some(Key::from_parts(&stem).number(granted.max(counter.last)?))
}
