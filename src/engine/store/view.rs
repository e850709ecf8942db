//! What a rule sees: its own writes, then its cohort's, then what was fetched.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::additions::Additions;
use super::codec::{Codec, encode};
use super::feature::Feature;
use super::header;
use super::locale::Locale;
use super::notice::Notice;
use super::record::{AdditionsOf, Decoder, Encode, Envelope, damaged, decoder, downcast};
pub use super::scan::{Hit, Scan};
use crate::engine::{Error, Key, Opaque, Record, Ruling, Stop};

pub type SessionId = u64;

/// What the app said to a rule's question, or why it said nothing.
pub type Answer = Result<Opaque, Error>;

#[derive(Clone, Copy)]
pub struct Env<'a> {
    pub now_ms: i64,
    /// The option `trustClock`, which turns the clock guard off.
    pub trusts_clock: bool,
    pub seed: u64,
    pub session: SessionId,
    pub locale: &'a dyn Locale,
}

/// A record that decides nothing, fetched beside the writes and readable after the commit.
#[derive(Clone)]
pub struct Deferred(Rc<(Key, OnceCell<Option<Rc<Envelope>>>)>);

/// A rule's writes so far.
pub struct Savepoint(Records);

pub struct View<'a> {
    env: &'a Env<'a>,
    random: fastrand::Rng,
    fetched: &'a Fetched,
    earlier: &'a Records,
    /// In a rehearsal, the writes of the calls already decided, which lie under `earlier`.
    pub(crate) rehearsed_on: Option<&'a Records>,
    pub(crate) effects: Effects,
    pub(crate) wants: &'a mut Wants,
    /// Set while forecasting, when a remembered record must be fetched all the same.
    pub(crate) wants_every_read: bool,
    /// To the questions that the rule asked in its earlier runs, and has yet to ask in this one.
    pub(crate) answers: &'a [Answer],
    /// Wanted keys whose last numbers lie at most this far apart share a scan.
    pub(crate) neighbour_reach: i64,
}

/// Keys to fetch in one round. The map's values are unused: sharing the type keeps the wasm small.
#[derive(Default)]
pub struct Wants {
    pub(crate) keys: Records,
    pub scans: Vec<Scan>,
    /// If there is one, it comes alone.
    pub question: Option<Opaque>,
    /// Those that a rehearsal expects of the calls.
    pub notices: Vec<Notice>,
}

#[derive(Clone)]
pub(crate) enum Slot {
    Absent,
    Present(Rc<Envelope>),
    /// Written where nothing may be yet.
    Inserted(Rc<Envelope>),
}

pub(crate) type Records = BTreeMap<Key, Slot>;

#[derive(Default)]
pub(crate) struct Fetched {
    pub records: Records,
    pub scans: Vec<(Scan, Rc<[Hit]>)>,
}

/// All that a rule did, kept only if it succeeds.
#[derive(Default)]
pub(crate) struct Effects {
    pub writes: Records,
    pub deferred: Vec<Deferred>,
    pub notices: Vec<Notice>,
    pub flags: Vec<Rc<Cell<bool>>>,
}

impl<'a> View<'a> {
    pub(crate) fn new(
        env: &'a Env<'a>,
        call_index: usize,
        fetched: &'a Fetched,
        earlier: &'a Records,
        wants: &'a mut Wants,
    ) -> Self {
        let random = fastrand::Rng::with_seed(env.seed.wrapping_add(call_index as u64));
        let effects = Effects::default();
        Self {
            env,
            random,
            fetched,
            earlier,
            rehearsed_on: None,
            effects,
            wants,
            wants_every_read: false,
            answers: &[],
            neighbour_reach: 0,
        }
    }

    pub fn now(&self) -> i64 {
        self.env.now_ms
    }

    pub fn trusts_clock(&self) -> bool {
        self.env.trusts_clock
    }

    pub fn session(&self) -> SessionId {
        self.env.session
    }

    pub fn locale(&self) -> &'a dyn Locale {
        self.env.locale
    }

    pub fn random(&mut self) -> u64 {
        self.random.u64(..)
    }

    #[inline(never)]
    pub fn get<T: Record>(&mut self, key: &Key) -> Ruling<Option<Rc<T>>> {
        match self.decoded(key, decoder::<T>)? {
            Some(record) => Ok(Some(downcast(record, key)?)),
            None => Ok(None),
        }
    }

    /// Like `get`, for a record that is to be changed and put back.
    pub fn copy_or_default<T: Record + Clone + Default>(&mut self, key: &Key) -> Ruling<T> {
        Ok(self.get::<T>(key)?.as_deref().cloned().unwrap_or_default())
    }

    /// Like `get`, for a record whose absence means damage.
    pub fn require<T: Record>(&mut self, key: &Key) -> Ruling<Rc<T>> {
        Ok(self.get(key)?.ok_or_else(|| damaged(key))?)
    }

    /// The undecoded record, with the user's value if it has one.
    pub fn envelope(&mut self, key: &Key) -> Ruling<Option<Rc<Envelope>>> {
        self.look_up(key).ok_or_else(Stop::miss)
    }

    /// Asks for a record without stopping, so that one round fetches several.
    pub fn want(&mut self, key: &Key) {
        self.look_up(key);
    }

    /// Like `want`, for a record that is seldom there. A rehearsal goes on as if it were not, and
    /// so learns what this call and the next would read after it.
    pub fn want_unlikely(&mut self, key: &Key) {
        if self.look_up(key).is_none() && self.is_rehearsal() {
            self.delete(key.clone());
        }
    }

    /// Whether the rule runs only to show what it reads. Nothing that it decides is kept.
    pub fn is_rehearsal(&self) -> bool {
        self.rehearsed_on.is_some()
    }

    /// The records that this call and its cohort have put under a prefix, which no scan sees.
    pub fn written_under(&self, prefix: &Key) -> Vec<Hit> {
        let mut hits = Vec::new();
        for records in [self.earlier, &self.effects.writes] {
            for key in records.keys() {
                if key.as_bytes().starts_with(prefix.as_bytes())
                    && let Some(envelope) = self.written(key).and_then(Slot::envelope)
                {
                    let (key, envelope) = (key.clone(), Some(envelope));
                    hits.push(Hit { key, envelope });
                }
            }
        }
        hits
    }

    pub fn has_written(&self, key: &Key) -> bool {
        self.written(key).is_some()
    }

    /// Like `envelope`, with the key.
    pub fn hit(&mut self, key: Key) -> Ruling<Option<Hit>> {
        let envelope = self.envelope(&key)?;
        Ok(envelope.is_some().then_some(Hit { key, envelope }))
    }

    pub fn deferred(&mut self, key: Key) -> Deferred {
        let known = self
            .written(&key)
            .or_else(|| self.fetched.records.get(&key));
        let envelope = known.map_or_else(OnceCell::new, |slot| slot.envelope().into());
        let deferred = Deferred(Rc::new((key, envelope)));
        if known.is_none() {
            self.effects.deferred.push(deferred.clone());
        }
        deferred
    }

    pub fn scan(&mut self, scan: Scan) -> Ruling<Rc<[Hit]>> {
        if scan.limit == 0 || scan.lower > scan.upper || scan.skip_start && scan.lower == scan.upper
        {
            return Ok(Vec::new().into());
        }
        if let Some((_, hits)) = self.fetched.scans.iter().find(|(done, _)| *done == scan) {
            return Ok(hits.clone());
        }
        if !self.wants.scans.contains(&scan) {
            self.wants.scans.push(scan);
        }
        Err(Stop::miss())
    }

    /// Stops the rule until whoever drives it has put `question` to the app. The rule then runs again
    /// on the same records, time and seed, and so asks the same. A rehearsal ends here.
    pub fn ask(&mut self, question: Opaque) -> Ruling<Opaque> {
        if let Some(answer) = self.answers.split_off_first() {
            return Ok(answer.clone()?);
        }
        // What it wants is fetched first.
        if !self.is_rehearsal() && self.wants.keys.is_empty() && self.wants.scans.is_empty() {
            self.wants.question = Some(question);
        }
        Err(Stop::miss())
    }

    /// Keeps the additions of the record that was read under `key`.
    pub fn put<T: Record>(&mut self, key: Key, record: T) {
        self.put_shared(key, Rc::new(record), None);
    }

    pub fn put_shared<T: Record>(&mut self, key: Key, record: Rc<T>, value: Option<Opaque>) {
        self.rewrite(key, record, value);
    }

    /// Writes over a record unread. Its additions go with it, since they spoke of what it held.
    pub fn replace<T: Record>(&mut self, key: Key, record: Rc<T>, value: Option<Opaque>) {
        self.overwrite(key, record, value);
    }

    /// The additions of a record whose absence means damage.
    pub fn additions<T: Record>(&mut self, key: &Key) -> Ruling<Additions> {
        let envelope = self.envelope(key)?.ok_or_else(|| damaged(key))?;
        Ok(envelope.additions::<T>(key)?)
    }

    /// Sets or removes an addition of a record that is stored, or has just been written.
    pub fn set_addition<T: Record>(
        &mut self,
        key: &Key,
        feature: Feature,
        value: Option<&impl Codec>,
    ) -> Ruling<()> {
        self.set_encoded_addition(key, Envelope::additions::<T>, feature, value.map(encode))
    }

    /// Writes a record that must be new. If one is there, the transaction fails with CORRUPT.
    pub fn insert<T: Record>(&mut self, key: Key, record: T, value: Option<Opaque>) {
        let envelope = Envelope::written(Rc::new(record), value, Additions::default());
        self.effects.writes.insert(key, Slot::Inserted(envelope));
    }

    /// Keys whose last numbers run on are deleted by one request.
    pub fn delete(&mut self, key: Key) {
        self.effects.writes.insert(key, Slot::Absent);
    }

    pub fn notify(&mut self, notice: Notice) {
        self.effects.notices.push(notice);
    }

    /// Memory must not outlive a rollback, so a rule can change it only this way.
    pub fn raise_on_commit(&mut self, flag: &Rc<Cell<bool>>) {
        self.effects.flags.push(flag.clone());
    }

    pub fn savepoint(&self) -> Savepoint {
        Savepoint(self.effects.writes.clone())
    }

    /// Undoes writes alone, so it suits only a rule that will stop with a miss.
    pub fn roll_back_to(&mut self, savepoint: &Savepoint) {
        self.effects.writes = savepoint.0.clone();
    }

    fn decoded(&mut self, key: &Key, decode: Decoder) -> Ruling<Option<Rc<dyn Encode>>> {
        match self.envelope(key)? {
            Some(envelope) => Ok(Some(envelope.decoded(key, decode)?)),
            None => Ok(None),
        }
    }

    fn set_encoded_addition(
        &mut self,
        key: &Key,
        additions_of: AdditionsOf,
        feature: Feature,
        value: Option<Vec<u8>>,
    ) -> Ruling<()> {
        // First, since the record may be the header itself.
        if value.is_some() {
            header::use_feature(self, feature)?;
        }
        let envelope = self.envelope(key)?.ok_or_else(|| damaged(key))?;
        let mut additions = additions_of(&envelope, key)?;
        match value {
            Some(value) => additions.insert(feature, value),
            None => additions.remove(feature),
        }
        let envelope = envelope.with_additions(additions);
        let slot = match self.written(key) {
            Some(Slot::Inserted(_)) => Slot::Inserted(envelope),
            _ => Slot::Present(envelope),
        };
        self.effects.writes.insert(key.clone(), slot);
        Ok(())
    }

    #[inline(never)]
    fn rewrite(&mut self, key: Key, record: Rc<dyn Encode>, value: Option<Opaque>) {
        let additions = self.additions_under(&key);
        self.write(key, record, value, additions);
    }

    #[inline(never)]
    fn overwrite(&mut self, key: Key, record: Rc<dyn Encode>, value: Option<Opaque>) {
        self.write(key, record, value, Additions::default());
    }

    pub(crate) fn write(
        &mut self,
        key: Key,
        record: Rc<dyn Encode>,
        value: Option<Opaque>,
        additions: Additions,
    ) {
        let envelope = Envelope::written(record, value, additions);
        self.effects.writes.insert(key, Slot::Present(envelope));
    }

    pub(crate) fn additions_under(&self, key: &Key) -> Additions {
        let slot = self.written(key).or_else(|| self.fetched.records.get(key));
        slot.and_then(Slot::envelope)
            .map(|envelope| envelope.decoded_additions())
            .unwrap_or_default()
    }

    pub(crate) fn written(&self, key: &Key) -> Option<&Slot> {
        self.effects
            .writes
            .get(key)
            .or_else(|| self.earlier.get(key))
            .or_else(|| self.rehearsed_on?.get(key))
    }

    fn look_up(&mut self, key: &Key) -> Option<Option<Rc<Envelope>>> {
        if let Some(slot) = self.written(key) {
            return Some(slot.envelope());
        }
        let slot = self.fetched.records.get(key);
        if (slot.is_none() || self.wants_every_read) && !self.wants.keys.contains_key(key) {
            self.wants.keys.insert(key.clone(), Slot::Absent);
        }
        slot.map(Slot::envelope)
    }
}

impl Deferred {
    pub fn key(&self) -> &Key {
        &self.0.0
    }

    /// The record and the user's value. Its absence means damage.
    pub fn read<T: Record>(&self) -> Result<(Rc<T>, Option<Opaque>), Error> {
        let envelope = self
            .0
            .1
            .get()
            .and_then(Option::as_ref)
            .ok_or_else(|| damaged(self.key()))?;
        Ok((envelope.read(self.key())?, envelope.value.clone()))
    }

    /// Whether its read failed in a way that may pass. An absent record has been read.
    pub fn is_unread(&self) -> bool {
        self.0.1.get().is_none()
    }

    pub(crate) fn note_answer(&self) {
        self.0.1.get_or_init(|| None);
    }

    pub(crate) fn fill(&self, envelope: Rc<Envelope>) {
        self.0.1.get_or_init(|| Some(envelope));
    }
}

impl Wants {
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.keys.keys()
    }
}

impl Slot {
    pub fn envelope(&self) -> Option<Rc<Envelope>> {
        match self {
            Self::Absent => None,
            Self::Present(envelope) | Self::Inserted(envelope) => Some(envelope.clone()),
        }
    }
}
