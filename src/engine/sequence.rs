//! Sequences: unique numbers for each key. Only a counter is stored, and no record for each number.

use std::rc::Rc;

use super::counters::definition::{Intent, announce, changed};
use super::counters::device;
use super::counters::key_value::{
    check_fields, check_number, describe, is_safe, list, position, prefix,
};
use super::counters::table::{self, Counters, Numbering};
use super::limits::MAX_SAFE_INTEGER;
use super::store::codec::{codec, encode};
use super::store::definitions::{self, Kind};
use super::store::kind;
use super::store::record::damaged;
use super::store::view::Hit;
use super::text::folding::quote;
use super::{Code, Error, Key, Part, Record, Ruling, View, halt};

/// A sequence's options, as they are stored in its definition.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SequenceOptions {
    pub by: Vec<String>,
    pub start: Option<i64>,
    pub step: Option<i64>,
    pub min: Option<i64>,
    pub max: Option<i64>,
    pub cycle: bool,
    pub cache: Option<i64>,
}

codec! { struct SequenceOptions { by, start, step, min, max, cycle, cache } }

/// Stored under `["s", name, ...key, 0]`.
#[derive(Clone, Copy)]
struct Counter {
    /// Every number is a whole number of steps from `origin`, even after `advance`. That lets one device
    /// take the odd numbers and another the even ones.
    origin: i64,
    last: i64,
}

codec! { struct Counter { origin, last } }

impl Record for Counter {}

/// `count` numbers, `step` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub from: i64,
    pub step: i64,
    pub count: i64,
}

impl Block {
    pub fn to(&self) -> i64 {
        self.from + self.step * (self.count - 1)
    }

    /// The numbers that come after `last`.
    pub fn after(self, last: i64) -> Self {
        let ahead = (last - self.from) * self.step.signum();
        let passed = (ahead.div_euclid(self.step.abs()) + 1).clamp(0, self.count);
        Self {
            from: self.from + self.step * passed,
            count: self.count - passed,
            ..self
        }
    }
}

/// A sequence's definition. All arithmetic is done as if the sequence rose: a falling one is mirrored
/// by `sign`.
pub struct Sequence {
    pub name: String,
    pub options: SequenceOptions,
    encoded: Vec<u8>,
    sign: i64,
    stride: i64,
    start: i64,
    /// Where a cycle begins again.
    floor: i64,
    ceiling: i64,
}

impl Sequence {
    pub fn new(name: String, options: SequenceOptions) -> Result<Self, Error> {
        check_fields("by", &options.by)?;
        let SequenceOptions {
            start,
            step,
            min,
            max,
            cache,
            ..
        } = options;
        for (argument, number) in [("start", start), ("step", step), ("min", min), ("max", max)] {
            check_number(argument, number.unwrap_or(0), -MAX_SAFE_INTEGER)?;
        }
        check_number("cache", cache.unwrap_or(1), 1)?;
        let step = step.unwrap_or(1);
        if step == 0 {
            return Err(Error::invalid("step must not be 0."));
        }
        let bounds = min.unwrap_or(-MAX_SAFE_INTEGER)..=max.unwrap_or(MAX_SAFE_INTEGER);
        let (near, far) = if step > 0 { (min, max) } else { (max, min) };
        let start = start.or(near.filter(|_| !bounds.contains(&1))).unwrap_or(1);
        if !bounds.contains(&start) {
            return Err(Error::invalid(format!(
                "start ({start}) must lie from min ({}) to max ({}).",
                bounds.start(),
                bounds.end()
            )));
        }
        let sign = step.signum();
        Ok(Self {
            name,
            encoded: encode(&options),
            options,
            sign,
            stride: step.abs(),
            start: start * sign,
            floor: near.unwrap_or(start) * sign,
            ceiling: far.map_or(MAX_SAFE_INTEGER, |far| far * sign),
        })
    }

    /// Takes up to `most` consecutive numbers. It fails if fewer than `fewest` are left before the
    /// bound.
    pub fn draw(&self, view: &mut View, key: &[Part], fewest: i64, most: i64) -> Ruling<Block> {
        check_number("count", fewest, 1)?;
        let key = &self.key_for(view, key, Intent::Write)?;
        let (stem, stored) = self.load(view, key, Intent::Write)?;
        halt::check(view)?;
        let mut origin = stored.map_or(self.start, |counter| counter.origin);
        let mut from = match stored {
            None => origin,
            Some(Counter { last, .. }) => {
                // Since the last number was drawn, `min` (or `max`, in a falling sequence) may have been
                // moved past the counter.
                let behind = if self.sign > 0 {
                    self.options.min
                } else {
                    self.options.max
                };
                let passed = behind.map_or(last, |_| last.max(self.floor - 1));
                passed + self.stride - (passed - origin).rem_euclid(self.stride)
            }
        };
        let room = |from: i64| (self.ceiling - from).div_euclid(self.stride) + 1;
        if room(from) < fewest && self.options.cycle {
            (origin, from) = (self.floor, self.floor);
        }
        if room(from) < fewest {
            return Err(Error::new(
                Code::Exhausted,
                format!(
                    "The sequence {} has {} numbers left for the key {}, before its bound of {}.",
                    quote(&self.name),
                    room(from).max(0),
                    describe(key),
                    self.ceiling * self.sign
                ),
            )
            .into());
        }
        let count = room(from).min(most.max(fewest));
        let last = from + self.stride * (count - 1);
        self.save(view, stem, Counter { origin, last }, stored.is_none());
        Ok(Block {
            from: from * self.sign,
            step: self.stride * self.sign,
            count,
        })
    }

    pub fn next(&self, view: &mut View, key: &[Part]) -> Ruling<i64> {
        Ok(self.draw(view, key, 1, 1)?.from)
    }

    pub fn last(&self, view: &mut View, key: &[Part]) -> Ruling<Option<i64>> {
        let key = &self.key_for(view, key, Intent::Read)?;
        let (_, stored) = self.load(view, key, Intent::Read)?;
        Ok(stored.map(|counter| counter.last * self.sign))
    }

    pub fn advance(&self, view: &mut View, key: &[Part], last: i64) -> Ruling<()> {
        check_number("last", last, -MAX_SAFE_INTEGER)?;
        let last = last * self.sign;
        let key = &self.key_for(view, key, Intent::Write)?;
        let (stem, stored) = self.load(view, key, Intent::Write)?;
        if last > stored.map_or(self.start - 1, |counter| counter.last) {
            let origin = stored.map_or(self.start, |counter| counter.origin);
            self.save(view, stem, Counter { origin, last }, stored.is_none());
        }
        Ok(())
    }

    /// Whether a tab may hold numbers in memory. Numbers that count by `device_field` must not be held,
    /// since the store may get a new device number, whose counter would give them again.
    pub fn may_cache(&self, device_field: Option<&str>) -> bool {
        let is_by_device = |field| position(&self.options.by, field).is_some();
        self.options.cache > Some(1) && !device_field.is_some_and(is_by_device)
    }

    pub fn counters(self: &Rc<Self>) -> Counters {
        Counters::new(self.clone(), prefix(kind::SEQUENCE, &self.name, &[]), None)
    }

    /// Fills in a device field that was left out. Only a read may name another device.
    fn key_for(&self, view: &mut View, key: &[Part], intent: Intent) -> Ruling<Vec<Part>> {
        // Reading the tie may stop the rule, so the counter is requested first, for the same round.
        if device::left_out(key).is_none() {
            table::want(view, &prefix(kind::SEQUENCE, &self.name, key));
        }
        match intent {
            Intent::Read => device::filled(view, &self.options.by, key),
            Intent::Write => device::own_key(view, &self.options.by, key),
        }
    }

    fn load(
        &self,
        view: &mut View,
        key: &[Part],
        intent: Intent,
    ) -> Ruling<(Key, Option<Counter>)> {
        let stem = prefix(kind::SEQUENCE, &self.name, key);
        table::rehearse_once(view, &stem)?;
        table::want(view, &stem);
        self.admit(view, intent)?;
        let counter = table::load::<Counter>(view, &stem)?.map(|counter| *counter);
        if counter.is_some_and(|counter| !is_safe(counter.origin) || !is_safe(counter.last)) {
            return Err(damaged(&stem).into());
        }
        Ok((stem, counter))
    }

    fn save(&self, view: &mut View, stem: Key, counter: Counter, is_new: bool) {
        table::save(view, stem, counter, is_new);
        announce(view, Kind::Sequence, &self.name);
    }

    fn admit(&self, view: &mut View, intent: Intent) -> Ruling<()> {
        if let Some(definition) = definitions::get(view)?.definition(Kind::Sequence, &self.name) {
            if definition.bytes().starts_with(&self.encoded) {
                return Ok(());
            }
            let stored: SequenceOptions = definition.read()?;
            let step = stored.step.unwrap_or(1);
            if stored.by != self.options.by {
                return Err(changed("sequence", &self.name, "by", &list(&stored.by)).into());
            }
            if step != self.stride * self.sign {
                return Err(changed("sequence", &self.name, "step", &step.to_string()).into());
            }
        }
        match intent {
            Intent::Read => Ok(()),
            Intent::Write => definitions::define(view, Kind::Sequence, &self.name, &self.options),
        }
    }
}

impl Numbering for Sequence {
    fn check(&self, view: &mut View, _label: Option<&str>) -> Ruling<()> {
        self.admit(view, Intent::Read)
    }

    fn last(&self, hit: &Hit) -> Ruling<Option<i64>> {
        Ok(Some(hit.read::<Counter>()?.last.saturating_mul(self.sign)))
    }
}
