//! What the rules of series and chains call, so that a tied store logs their events. In any other store
//! these functions do nothing.

use super::contact::Contact;
use super::log::{EventKind, Log};
use super::tie;
use crate::engine::document::{Corrections, DocumentRecord};
use crate::engine::limits::{SENT_LINK_BYTES, SENT_VALUE_BYTES};
use crate::engine::series::records::{Found, Void};
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::view::Hit;
use crate::engine::{Error, Key, Opaque, Ruling, View};

/// The addition of a document or a void that has events in the log.
#[derive(Clone, Copy, Default)]
pub(super) struct LogPlace {
    /// The stamp of a document's issue, or 0 if the backfill logged that.
    pub stamp: u64,
    /// The `seq` of the record's latest event.
    seq: i64,
}

codec! { struct LogPlace { stamp, seq } }

/// How far head office has the log, for `prune`.
pub(crate) struct Delivery {
    received: i64,
    log: Log,
}

/// Refuses a `data` or a `personal` that could not be sent.
pub(crate) fn check_value(view: &mut View, name: &str, value: Option<&Opaque>) -> Ruling<()> {
    check(view, name, value, SENT_VALUE_BYTES)
}

pub(crate) fn check_link_value(view: &mut View, value: Option<&Opaque>) -> Ruling<()> {
    check(view, "The link's value", value, SENT_LINK_BYTES)
}

/// Logs an event of the document that has just been written under `key`.
pub(crate) fn document(view: &mut View, kind: EventKind, key: &Key, amendments: i64) -> Ruling<()> {
    let Some(mut place) = note(view, kind, key, amendments)? else {
        return Ok(());
    };
    if kind != EventKind::Issue {
        let additions = view.additions::<DocumentRecord>(key)?;
        let earlier: Option<LogPlace> = additions.get(Feature::TIE, key)?;
        place.stamp = earlier.unwrap_or_default().stamp;
    }
    view.set_addition::<DocumentRecord>(key, Feature::TIE, Some(&place))
}

/// Logs the void that has just been written under `key`.
pub(crate) fn void(view: &mut View, key: &Key) -> Ruling<()> {
    match note(view, EventKind::Void, key, 0)? {
        Some(place) => view.set_addition::<Void>(key, Feature::TIE, Some(&place)),
        None => Ok(()),
    }
}

/// Logs the append or the seed that has just been written under `key`.
pub(crate) fn link(view: &mut View, key: &Key) -> Ruling<()> {
    note(view, EventKind::Link, key, 0).map(drop)
}

/// Logs a range that ends at `last`, for the counter whose records begin with `stem`.
pub(crate) fn grant(view: &mut View, stem: Key, last: i64) -> Ruling<()> {
    note(view, EventKind::Grant, &stem.number(last), 0).map(drop)
}

/// Keeps the data that an amendment is about to replace, so that an earlier event that is still unsent
/// carries its own. The copy is deleted once the amendment has been delivered.
pub(crate) fn keep_replaced_data(
    view: &mut View,
    key: &Key,
    corrections: &Corrections,
    data: &dyn Fn(&mut View) -> Ruling<Option<Opaque>>,
) -> Ruling<()> {
    if tie::get(view)?.is_some() && !Log::get(view)?.will_backfill(key) {
        let (key, data) = (replaced_data_key(key, corrections.amendments), data(view)?);
        view.replace(key, corrections.clone().into(), data);
    }
    Ok(())
}

/// Deletes the copies that `keep_replaced_data` made of a document whose data is being erased.
pub(crate) fn delete_replaced_data(view: &mut View, key: &Key, amendments: i64) -> Ruling<()> {
    if tie::get(view)?.is_some() {
        (0..amendments).for_each(|count| view.delete(replaced_data_key(key, count)));
    }
    Ok(())
}

/// The key of the data that the document under `key` had after so many amendments.
pub(super) fn replaced_data_key(key: &Key, amendments: i64) -> Key {
    let parts = key.parts();
    (parts.iter().skip(1))
        .fold(Key::new(kind::REPLACED_DATA), Key::part)
        .number(amendments)
}

impl Delivery {
    /// `None` for a store that has never asked for a head office.
    pub fn get(view: &mut View) -> Ruling<Option<Self>> {
        let Some(contact) = Contact::find(view)? else {
            return Ok(None);
        };
        let (received, mut log) = (contact.received, Log::get(view)?);
        if tie::get(view)?.is_none() {
            // The store is still waiting for its first number, so all that it holds is unsent.
            log.backfilling_after = Some(Vec::new());
        }
        Ok(Some(Self { received, log }))
    }

    /// Whether head office has every event of a document, given the `seq` from `latest_seq`.
    pub fn covers(&self, latest_seq: i64) -> bool {
        self.log.backfilling_after.is_none()
            && self.received >= latest_seq.max(self.log.backfilled_through)
    }
}

/// The `seq` of a document's latest event, or 0 if it has none but those of the backfill.
pub(crate) fn latest_seq(document: &Hit, void: Option<&Hit>) -> Result<i64, Error> {
    let own: LogPlace = document.addition::<DocumentRecord, _>(Feature::TIE)?;
    let void = void.map(|void| void.addition::<Void, LogPlace>(Feature::TIE));
    Ok(own.seq.max(void.transpose()?.unwrap_or_default().seq))
}

/// Whether a document from before the tie holds what JSON cannot carry, so that head office never got it.
pub(crate) fn is_unsendable(view: &View, document: &Hit) -> Result<bool, Error> {
    let place: LogPlace = document.addition::<DocumentRecord, _>(Feature::TIE)?;
    if place.stamp != 0 {
        return Ok(false);
    }
    let locale = view.locale();
    let Found { data, personal, .. } = Found::read(document, None, &[], locale)?;
    let fails = |value| locale.check_sendable("", value, SENT_VALUE_BYTES).is_err();
    Ok(data.iter().chain(personal.value()).any(fails))
}

fn check(view: &mut View, name: &str, value: Option<&Opaque>, most_bytes: usize) -> Ruling<()> {
    match value.filter(|_| !view.is_rehearsal()) {
        Some(value) if view.app_version().is_some() || tie::get(view)?.is_some() => {
            Ok(view.locale().check_sendable(name, value, most_bytes)?)
        }
        _ => Ok(()),
    }
}

fn note(view: &mut View, kind: EventKind, key: &Key, amendments: i64) -> Ruling<Option<LogPlace>> {
    let Some(tie) = tie::get(view)? else {
        return Ok(None);
    };
    let mut log = Log::get(view)?;
    // A grant has no record of its own for the backfill to find, and does no harm if it is logged twice.
    if kind != EventKind::Grant && log.will_backfill(key) {
        return Ok(None);
    }
    let version = view.app_version().unwrap_or(tie.version);
    let stamp = log.append(view, (kind, key), version, amendments)?;
    log.save(view)?;
    let seq = log.length;
    Ok(Some(LogPlace { stamp, seq }))
}
