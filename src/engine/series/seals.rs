//! Seals and unseals. A seal closes days for every key that begins with the given values, and an
//! unseal opens them again.
//!
//! A key is sealed through the furthest day that any of its seals reaches, each cut back by the
//! unseals that came after it. So a seal needs to know only how many unseals came before it, and
//! sealing one key never touches another's record.
//!
//! In a store that has a head office, the values may leave out the device. Such a seal is stored with
//! [`EVERY_DEVICE`] in that place, so that it also holds for the numbers that the store gets later.

use std::fmt::Display;
use std::rc::Rc;

use super::definition::{Place, Series};
use super::options::SeriesOptions;
use super::records::clean_reason;
use super::unseals::{EVERY_DEVICE, Unseals, overlap};
use crate::engine::counters::definition::{Intent, announce};
use crate::engine::counters::device;
use crate::engine::counters::key_value::prefix;
use crate::engine::counters::table;
use crate::engine::limits::UNSEALS;
use crate::engine::store::codec::codec;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self};
use crate::engine::store::kind;
use crate::engine::time::calendar::Day;
use crate::engine::time::date::Date;
use crate::engine::{Code, Error, Key, Part, Record, Ruling, View};

/// An addition to the series' definition that says which seal records can exist, so that a sale reads
/// only those.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Sealing {
    /// Bit n is set if some seal names n values of the key.
    key_lengths: u32,
    has_unseals: bool,
    /// This is an addition of its own.
    of_every_device: DeviceSealing,
}

codec! { struct Sealing { key_lengths, has_unseals } except of_every_device }

/// Which seals with [`EVERY_DEVICE`] can exist. `Sealing::key_lengths` does not count them.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct DeviceSealing {
    /// The index of the device field.
    field: u32,
    key_lengths: u32,
}

codec! { struct DeviceSealing { field, key_lengths } }

/// The seals of one list of values, oldest first, stored under `["nc", series, ...folded values]`.
/// Each seal is the count of unseals that came before it, and its last day. A seal is dropped once a
/// later one reaches as far, so each seal in the list ends earlier than the one before it.
#[derive(Clone, Default)]
struct Seals(Vec<(u32, Day)>);

codec! { struct Seals { 0 } }

/// The details of an unseal, which only `audit` reads. Stored under `["nu", series, its index]`.
#[derive(Debug, PartialEq, Eq)]
pub struct Reopening {
    pub from: Day,
    pub reason: String,
    pub at_ms: i64,
    /// The last day that the unseal can have opened.
    through: Day,
}

codec! { struct Reopening { from, reason, at_ms, through } }

impl Record for Seals {}
impl Record for Reopening {}

impl Sealing {
    /// Whether a seal can exist under the folded values `key`.
    fn may_have(self, key: &[Part]) -> bool {
        let key_lengths = match key.contains(&EVERY_DEVICE) {
            true => self.of_every_device.key_lengths,
            false => self.key_lengths,
        };
        key_lengths >> key.len() & 1 == 1
    }

    fn note(&mut self, key: &[Part]) {
        match key.iter().position(|value| *value == EVERY_DEVICE) {
            Some(field) => {
                self.of_every_device.field = field as u32;
                self.of_every_device.key_lengths |= 1 << key.len();
            }
            None => self.key_lengths |= 1 << key.len(),
        }
    }

    /// Whether a seal may hold for some of the keys that begin with `key`, but not for all.
    fn may_have_narrower(self, key: &[Part]) -> bool {
        let named = key.iter().take_while(|value| **value != EVERY_DEVICE);
        self.key_lengths >> named.count() > 1 || self.of_every_device.key_lengths >> key.len() > 1
    }
}

impl Seals {
    /// The last day that these seals still close for `key`.
    fn reach(&self, unseals: &Unseals, key: &[Part]) -> Option<Day> {
        let cut_back = |&(unseals_before, through): &(u32, Day)| {
            let opened = unseals.earliest_opened(key, unseals_before as usize);
            opened.map_or(through, |from| through.min(from.plus(-1)))
        };
        // Later seals end earlier but are cut back less. So the furthest reach is that of the last
        // seal that is cut back, or of the first that is not.
        let first_whole = self.0.partition_point(|seal| cut_back(seal) < seal.1);
        let around = self
            .0
            .iter()
            .take(first_whole + 1)
            .skip(first_whole.saturating_sub(1));
        around.map(cut_back).max()
    }
}

impl Series {
    /// Closes the days up to `through` for the keys that begin with the values `key`.
    pub fn seal(
        &self,
        view: &mut View,
        key: &[Part],
        through: Date,
        is_date_confirmed: bool,
    ) -> Ruling<()> {
        self.admit(view, Intent::Write)?;
        self.check_clock(view, is_date_confirmed, Intent::Write)?;
        let (through, today) = (self.stored_day_of(view, through)?, self.today(view)?);
        if through > today {
            return Err(Error::invalid(format!(
                "through must not be after today, {today}, as {through} is."
            ))
            .into());
        }
        let key = self.folded_as_known(view, key)?;
        let record = prefix(kind::SEALS, &self.name, &key);
        view.want(&record);
        let mut sealing = self.sealing(view)?;
        if !sealing.may_have(&key) {
            self.delete_seals_like(view, &key)?;
        }
        let unseals = self.unseals(view, sealing)?.all.len() as u32;
        let mut seals = view.copy_or_default::<Seals>(&record)?;
        if (seals.0.last()).is_some_and(|&(before, last)| before == unseals && last >= through) {
            return Ok(());
        }
        seals
            .0
            .retain(|&(before, last)| before <= unseals && last > through);
        seals.0.push((unseals, through));
        view.put(record, seals);
        sealing.note(&key);
        self.save_sealing(view, sealing)
    }

    pub fn unseal(&self, view: &mut View, key: &[Part], from: Date, reason: &str) -> Ruling<()> {
        let (reason, from) = (clean_reason(reason)?, self.stored_day_of(view, from)?);
        let (mut sealing, key) = (self.sealing(view)?, self.folded_as_known(view, key)?);
        let sealed = self.reach(view, sealing, &key)?;
        let may_hide_seals = sealing.may_have_narrower(&key);
        if sealed < Some(from) && !may_hide_seals {
            return Ok(());
        }
        let unseals = self.unseals(view, sealing)?;
        if unseals.all.len() >= UNSEALS {
            return Err(Error::new(
                Code::LimitExceeded,
                format!("A series can be unsealed at most {UNSEALS} times."),
            )
            .into());
        }
        let today = self.today(view)?;
        let reopening = Reopening {
            from,
            reason,
            at_ms: view.now(),
            through: sealed.filter(|_| !may_hide_seals).unwrap_or(today),
        };
        view.put(
            self.unseals_key().number(unseals.all.len() as i64),
            reopening,
        );
        view.put(self.unseals_key(), unseals.with(key, from));
        sealing.has_unseals = true;
        self.save_sealing(view, sealing)
    }

    /// The last day that is sealed for every key that begins with these values. If they stop at the
    /// device field or leave it out, each device in this store may have a seal of its own.
    pub fn sealed_through(&self, view: &mut View, key: &[Part]) -> Ruling<Option<Day>> {
        self.zone(view)?;
        let is_open = |(index, _): &(usize, Part)| {
            *index == key.len() || Some(*index) == device::left_out(key)
        };
        let Some((index, own)) = device::field_in(view, &self.options.by)?.filter(is_open) else {
            return self.sealed_for_all(view, key);
        };
        let mut key = key.to_vec();
        key.resize(key.len().max(index + 1), device::LEFT_OUT);
        let of_own = self.sealed_for_all(view, &device::with(&key, index, own));
        let keys = self.keys_named(view, &key)?.into_iter();
        let days: Vec<_> = keys.map(|key| self.sealed_for_all(view, &key)).collect();
        earliest(of_own?, days)
    }

    fn sealed_for_all(&self, view: &mut View, key: &[Part]) -> Ruling<Option<Day>> {
        let (sealing, key) = (self.sealing(view)?, self.folded_as_known(view, key)?);
        let Some(through) = self.reach(view, sealing, &key)? else {
            return Ok(None);
        };
        let unseals = self.unseals(view, sealing)?;
        // Every key is tried before a miss stops the rule, so that one round serves them all.
        let longer = unseals.keys_opened(&key, through).into_iter();
        let reaches: Vec<_> = longer.map(|key| self.reach(view, sealing, &key)).collect();
        earliest(Some(through), reaches)
    }

    pub(crate) fn check_day_open(&self, view: &mut View, place: &Place, day: Day) -> Ruling<()> {
        self.refuse_if_sealed(view, place, &day, &|through| day <= through)
    }

    /// A period is open as long as any of its days is.
    pub(crate) fn check_period_open(&self, view: &mut View, place: &Place) -> Ruling<()> {
        let locale = view.locale();
        let is_passed = |through: Day| self.ends_before(&place.label, through.plus(1), locale);
        self.refuse_if_sealed(view, place, &place.label, &is_passed)
    }

    /// The unseals that may have opened a day of this counter, oldest first.
    pub(crate) fn reopenings(&self, view: &mut View, place: &Place) -> Ruling<Vec<Rc<Reopening>>> {
        let (sealing, key) = (self.sealing(view)?, self.folded(view, &place.key));
        let (locale, mut records) = (view.locale(), Vec::new());
        for (index, (leading, from)) in self.unseals(view, sealing)?.all.iter().enumerate() {
            if overlap(&key, leading).is_some() && !self.ends_before(&place.label, *from, locale) {
                records.push(self.unseals_key().number(index as i64));
            }
        }
        records.iter().for_each(|record| view.want(record));
        let mut reopenings = Vec::new();
        for record in &records {
            let reopening = view.require::<Reopening>(record)?;
            let days = self.timeline().days_of(&place.label, locale);
            if days.is_some_and(|(first, _)| first <= reopening.through) {
                reopenings.push(reopening);
            }
        }
        Ok(reopenings)
    }

    fn refuse_if_sealed(
        &self,
        view: &mut View,
        place: &Place,
        refused: &dyn Display,
        is_covered: &dyn Fn(Day) -> bool,
    ) -> Ruling<()> {
        let sealing = self.sealing(view)?;
        if sealing.key_lengths | sealing.of_every_device.key_lengths == 0 {
            return Ok(());
        }
        let through = self.reach(view, sealing, &self.folded(view, &place.key))?;
        through
            .filter(|&day| is_covered(day))
            .map_or(Ok(()), |day| {
                Err(Error::new(
                    Code::Sealed,
                    format!(
                        "The {} is sealed through {day}, so {refused} cannot change. If it must, \
                         call unseal.",
                        self.describe(place)
                    ),
                )
                .into())
            })
    }

    /// The last sealed day of the folded `key`, going by the seals and unseals of every prefix of the
    /// key.
    fn reach(&self, view: &mut View, sealing: Sealing, key: &[Part]) -> Ruling<Option<Day>> {
        let every_device = device::with(key, sealing.of_every_device.field as usize, EVERY_DEVICE);
        let mut records = Vec::new();
        for length in 0..=key.len() {
            let (own, wide) = (&key[..length], &every_device[..length]);
            for values in [Some(own), (wide != own).then_some(wide)]
                .into_iter()
                .flatten()
            {
                if sealing.may_have(values) {
                    let record = prefix(kind::SEALS, &self.name, values);
                    view.want(&record);
                    records.push((length, record));
                }
            }
        }
        let (unseals, mut reach) = (self.unseals(view, sealing)?, None);
        for (length, record) in records {
            let seals = match length {
                0 => view.require::<Seals>(&record)?,
                _ => view.get(&record)?.unwrap_or_default(),
            };
            reach = reach.max(seals.reach(&unseals, key));
        }
        Ok(reach.filter(|&day| day >= Day::FIRST))
    }

    /// The values that seals are stored under. They are folded because a seal must apply however the
    /// seal's key or the document's key was typed, and a key may be sealed before its first use.
    fn folded(&self, view: &View, key: &[Part]) -> Vec<Part> {
        let fold = |field: usize| match key[field] == device::LEFT_OUT {
            true => EVERY_DEVICE,
            false => Part::Text(self.format.fold_value(field, key, view.locale())),
        };
        (0..key.len()).map(fold).collect()
    }

    /// Like `folded`, for a key that may be a known one in other digits.
    fn folded_as_known(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Part>> {
        let known = self.known_key(view, key)?;
        Ok(self.folded(view, &known))
    }

    /// Deletes leftover seals of the same shape as `key`. A restore can replace the definition but
    /// leave the old seal records, which would apply again once `key_lengths` included their length.
    fn delete_seals_like(&self, view: &mut View, key: &[Part]) -> Ruling<()> {
        let stem = prefix(kind::SEALS, &self.name, &[]);
        let shape = |values: &[Part]| (values.len(), values.contains(&EVERY_DEVICE));
        let skipped = stem.parts().len();
        for hit in table::records_under(view, stem)? {
            if hit.key.parts().get(skipped..).map(shape) == Some(shape(key)) {
                view.delete(hit.key);
            }
        }
        Ok(())
    }

    fn sealing(&self, view: &mut View) -> Ruling<Sealing> {
        let additions = self.definition_additions(view)?;
        if additions.is_empty() {
            return Ok(Sealing::default());
        }
        let of_every_device = additions.get(Feature::DEVICE_SEALS, header::key())?;
        Ok(Sealing {
            of_every_device: of_every_device.unwrap_or_default(),
            ..(additions.get(Feature::SEALS, header::key())?).unwrap_or_default()
        })
    }

    /// Announces a change of seals, and updates the definition, which must be stored already.
    fn save_sealing(&self, view: &mut View, sealing: Sealing) -> Ruling<()> {
        announce(view, Kind::Series, &self.name);
        let definitions = definitions::get(view)?;
        if let Some(definition) = definitions.definition(Kind::Series, &self.name)
            && sealing != self.sealing(view)?
        {
            let options: SeriesOptions = definition.read()?;
            let mut additions = self.definition_additions(view)?;
            additions.set(view, Feature::SEALS, &sealing)?;
            if sealing.of_every_device.key_lengths != 0 {
                additions.set(view, Feature::DEVICE_SEALS, &sealing.of_every_device)?;
            }
            definitions::define_with(view, Kind::Series, &self.name, &options, &additions)?;
        }
        Ok(())
    }

    fn unseals(&self, view: &mut View, sealing: Sealing) -> Ruling<Rc<Unseals>> {
        match sealing.has_unseals {
            true => view.require(&self.unseals_key()),
            false => Ok(Rc::default()),
        }
    }

    fn unseals_key(&self) -> Key {
        prefix(kind::UNSEALS, &self.name, &[])
    }
}

/// The earliest of some last sealed days, where `None` is earlier than any day.
fn earliest(first: Option<Day>, others: Vec<Ruling<Option<Day>>>) -> Ruling<Option<Day>> {
    (others.into_iter()).try_fold(first, |least, day| Ok(least.min(day?)))
}
