//! The changes that a store holds, and how a handle's own are reconciled with them.
//!
//! A device may learn of a change late, and a stored document must stay in the era that printed it. So a
//! change starts after the latest document, if that is later than its own day.

use std::rc::Rc;

use super::entry::Change;
use super::era::Era;
use super::timeline::Timeline;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::key_value::prefix;
use crate::engine::counters::table;
use crate::engine::series::counter::state::Counter;
use crate::engine::series::definition::Series;
use crate::engine::series::options::SeriesOptions;
use crate::engine::store::additions::Additions;
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::{Code, Error, Ruling, View};

/// The changes that the store holds, kept as an addition to the series' definition.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct StoredChanges {
    /// Each entry, and the day from which this store applies it.
    pub entries: Vec<(Change, Day)>,
    /// How many leading entries are fixed. An entry can no longer be replaced once a document has been
    /// stored in its era or in a later one.
    used: u32,
    /// How often an entry has been replaced.
    revision: u32,
    /// Set when the unused entries' days must be worked out again: after entries are added, or when a
    /// document that may have delayed them is voided as misdated.
    is_delay_in_doubt: bool,
}

codec! { struct StoredChanges { entries, used, revision, is_delay_in_doubt } }

impl StoredChanges {
    pub fn of(additions: &Additions) -> Result<Self, Error> {
        let key = definitions::key();
        let changes: Self = additions.get(Feature::CHANGES, key)?.unwrap_or_default();
        let days = changes.entries.iter().map(|(_, day)| *day);
        let is_sound = changes.used as usize <= changes.entries.len()
            && days.clone().all(|day| day > Day::FIRST)
            && days.is_sorted();
        is_sound.then_some(changes).ok_or_else(|| damaged(key))
    }
}

impl Series {
    /// Merges this handle's changes with the stored ones, and sets the handle's timeline from the
    /// result. Gives the merged changes if they differ from the stored ones, so that a write can save
    /// them.
    pub(crate) fn reconcile_changes(
        &self,
        view: &mut View,
        zone: &str,
    ) -> Ruling<Option<StoredChanges>> {
        let stored = StoredChanges::of(&self.definition_additions(view)?)?;
        let own = &self.options.changes;
        if stored.entries.is_empty() && own.is_empty() {
            self.timeline.replace(self.declared.clone());
            return Ok(None);
        }
        let locale = view.locale();
        let stored_eras = Timeline::new(&self.options, &stored.entries, locale)?.eras;
        let is_same = |&index: &usize| {
            own[index].from == stored.entries[index].0.from
                && self.declared.eras[index + 1].has_options_of(
                    &stored_eras[index + 1],
                    zone,
                    locale,
                )
        };
        let comparable = own.len().min(stored.entries.len());
        let shared = (0..comparable).take_while(is_same).count();
        let mut changes = stored.clone();
        // If this handle's entries were once stored and have since been replaced, the handle is out of
        // date. It must not store them again, or a tab left open would bring back a withdrawn change.
        let is_overruled = (self.revision_agreed.get()).is_some_and(|seen| seen < stored.revision);
        if shared == own.len() {
            self.revision_agreed.set(Some(stored.revision));
        } else if shared < stored.used as usize {
            return Err(self
                .used_otherwise(shared, stored.entries[shared].0.from)
                .into());
        } else if shared == comparable || !is_overruled {
            changes.revision = changes
                .revision
                .saturating_add(u32::from(shared < comparable));
            changes.entries.truncate(shared);
            let added = own[shared..].iter();
            (changes.entries).extend(added.map(|change| (change.clone(), change.from)));
            changes.is_delay_in_doubt = true;
        }
        if changes.is_delay_in_doubt {
            self.delay_unused(view, &mut changes)?;
        }
        let mut timeline = Timeline::new(&self.options, &changes.entries, locale)?;
        timeline.used = changes.used as usize;
        self.timeline.replace(Rc::new(timeline));
        Ok((changes != stored).then_some(changes))
    }

    /// Stores this handle's entries if they only add to those of a series that is already stored.
    /// Replacing an entry is left to the handle's first write.
    pub fn extend_changes(&self, view: &mut View) -> Ruling<()> {
        let definitions = definitions::get(view)?;
        if definitions.definition(Kind::Series, &self.name).is_none() {
            return Ok(());
        }
        let zone = self.admit(view, Intent::Read)?;
        let stored = StoredChanges::of(&self.definition_additions(view)?)?;
        if let Some(merged) = self.reconcile_changes(view, &zone)?
            && merged.revision == stored.revision
            && merged.entries.len() > stored.entries.len()
        {
            self.store_changes(view, &merged)?;
            // The handle must note the revision that holds its entries, to notice if they are replaced.
            self.reconcile_changes(view, &zone)?;
        }
        Ok(())
    }

    /// Notes that a document is being stored in `era`, so that the entries up to that era can no
    /// longer be replaced.
    pub(super) fn note_use(&self, view: &mut View, era: &Era) -> Ruling<()> {
        if era.index > self.timeline().used {
            let mut changes = StoredChanges::of(&self.definition_additions(view)?)?;
            changes.used = changes.used.max(era.index as u32);
            self.store_changes(view, &changes)?;
            self.timeline.replace(Rc::new(Timeline {
                eras: self.timeline().eras.clone(),
                used: era.index,
            }));
        }
        Ok(())
    }

    /// Marks delayed, unused entries to have their days worked out again. Call this after a misdated
    /// void, since the wrong date may be what delayed them.
    pub(crate) fn doubt_delays(&self, view: &mut View) -> Ruling<()> {
        let mut changes = StoredChanges::of(&self.definition_additions(view)?)?;
        let mut unused = changes.entries.iter().skip(changes.used as usize);
        if unused.any(|(change, day)| change.from < *day) {
            changes.is_delay_in_doubt = true;
            self.store_changes(view, &changes)?;
        }
        Ok(())
    }

    /// Saves `changes` in the series' definition, which must be stored already.
    pub(crate) fn store_changes(&self, view: &mut View, changes: &StoredChanges) -> Ruling<()> {
        let definitions = definitions::get(view)?;
        let definition = definitions.definition(Kind::Series, &self.name);
        let options: SeriesOptions = definition
            .ok_or_else(|| damaged(definitions::key()))?
            .read()?;
        let mut additions = self.definition_additions(view)?;
        additions.set(view, Feature::CHANGES, changes)?;
        definitions::define_with(view, Kind::Series, &self.name, &options, &additions)
    }

    /// Starts each unused entry on its own day, or after the latest document if that is later.
    fn delay_unused(&self, view: &mut View, changes: &mut StoredChanges) -> Ruling<()> {
        let mut earliest = Day::FIRST;
        for hit in table::records_under(view, prefix(kind::SERIES, &self.name, &[]))? {
            // A damaged counter must not stop the sales of the others.
            if table::is_counter(&hit.key)
                && let Ok((Some(latest), _)) = Counter::counted_in(&hit)
            {
                earliest = earliest.max(latest.plus(1).min(Day::LAST));
            }
        }
        for (index, (change, day)) in changes.entries.iter_mut().enumerate() {
            if index >= changes.used as usize {
                *day = earliest.max(change.from);
            }
            earliest = earliest.max(*day);
        }
        changes.is_delay_in_doubt = false;
        Ok(())
    }

    fn used_otherwise(&self, index: usize, from: Day) -> Error {
        Error::new(
            Code::Conflict,
            format!(
                "The series {} is stored with another changes[{index}], from {from}, which documents \
                 have used. Pass the stored entries, which status() gives, and add yours after them.",
                quote(&self.name)
            ),
        )
    }
}
