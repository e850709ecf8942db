//! What a rule sees: its own writes, then its cohort's, then what was fetched.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::additions::Additions;
use super::codec::{Codec, encode};
use super::deferred::Deferred;
use super::feature::Feature;
use super::fetched::{Fetched, HeadState};
use super::header;
use super::locale::Locale;
use super::notice::Notice;
use super::record::{Envelope, damaged};
pub use super::scan::{Hit, Scan};
use super::stamp::Stamp;
use crate::engine::{Error, Key, Opaque, Record, Ruling, Stop};

pub type SessionId = u64;

/// What the app said to a rule's question, or why it said nothing.
pub type Answer = Result<Opaque, Error>;

#[derive(Clone, Copy)]
pub struct Env<'a> {
    pub now_ms: i64,
    /// The option `trustClock`, which turns the clock guard off.
    pub trusts_clock: bool,
    /// The option `version` of a handle that `connect` opened. `None` for any other handle.
    pub app_version: Option<i64>,
    pub seed: u64,
    pub session: SessionId,
    pub locale: &'a dyn Locale,
}

/// A rule's writes so far.
pub struct Savepoint(Records);

pub struct View<'a> {
    env: &'a Env<'a>,
    random: fastrand::Rng,
    fetched: &'a Fetched,
    earlier: &'a Records,
    /// In a rehearsal or in `try_out`, the writes of the calls that are already decided. A write in
    /// `earlier` takes precedence over these.
    pub(super) decided: Option<&'a Records>,
    pub(super) is_rehearsal: bool,
    pub(crate) effects: Effects,
    pub(crate) wants: &'a mut Wants,
    /// The app's answers from the rule's earlier runs. Each `ask` in this run takes the next one.
    pub(crate) answers: &'a [Answer],
    /// Wanted keys whose last numbers lie at most this far apart share a scan.
    pub(crate) neighbour_reach: i64,
}

/// What to fetch in one round.
#[derive(Default)]
pub struct Wants {
    pub(crate) keys: BTreeSet<Key>,
    pub scans: Vec<Scan>,
    /// A question for the app. It comes with no keys or scans.
    pub question: Option<Opaque>,
    /// The notices that a rehearsal expects of the calls.
    pub notices: Vec<Notice>,
}

#[derive(Clone)]
pub(crate) enum Slot {
    Absent,
    Present(Rc<Envelope>),
    /// A new record. The transaction fails if its key is already taken.
    Inserted(Rc<Envelope>),
}

pub(crate) type Records = BTreeMap<Key, Slot>;

/// All that a rule did, kept only if it succeeds.
#[derive(Default)]
pub(crate) struct Effects {
    pub writes: Records,
    pub deferred: Vec<Deferred>,
    pub notices: Vec<Notice>,
    pub flags: Vec<Rc<Cell<bool>>>,
    /// The head's ledger version must rise above this.
    pub ledger_floor: Option<u64>,
}

impl<'a> View<'a> {
    pub(super) fn new(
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
            decided: None,
            is_rehearsal: false,
            effects,
            wants,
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

    pub fn app_version(&self) -> Option<i64> {
        self.env.app_version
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

    pub fn get<T: Record>(&mut self, key: &Key) -> Ruling<Option<Rc<T>>> {
        let record = self.envelope(key)?.map(|envelope| envelope.read(key));
        Ok(record.transpose()?)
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
        self.look_up(key).ok_or(Stop::Miss)
    }

    /// Asks for a record without stopping, so that one round fetches several.
    pub fn want(&mut self, key: &Key) {
        self.look_up(key);
    }

    /// Like `want`, for a record that is seldom there. A rehearsal assumes that the record is absent
    /// instead of stopping, and so learns what this call and later ones will read next.
    pub fn want_unlikely(&mut self, key: &Key) {
        if self.look_up(key).is_none() && self.is_rehearsal() {
            self.delete(key.clone());
        }
    }

    /// Whether the rule runs only to show what it reads. Nothing that it decides is kept.
    pub fn is_rehearsal(&self) -> bool {
        self.is_rehearsal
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
        let known = self.known(&key);
        let is_unknown = known.is_none();
        let deferred = Deferred::new(key, known);
        if is_unknown {
            self.effects.deferred.push(deferred.clone());
        }
        deferred
    }

    pub fn scan(&mut self, scan: Scan) -> Ruling<Rc<[Hit]>> {
        if scan.limit == 0 || scan.lower > scan.upper || scan.skip_start && scan.lower == scan.upper
        {
            return Ok(Vec::new().into());
        }
        if let Some(hits) = self.fetched.hits_of(&scan) {
            return Ok(hits);
        }
        if !self.wants.scans.contains(&scan) {
            self.wants.scans.push(scan);
        }
        Err(Stop::Miss)
    }

    /// Asks the app a question, and stops the rule with a miss until the answer comes. The rule then
    /// runs again with the same records, time and seed, so it asks the same question and gets that
    /// answer. A rehearsal never asks, so it ends here.
    pub fn ask(&mut self, question: Opaque) -> Ruling<Opaque> {
        if let Some(answer) = self.answers.split_off_first() {
            return Ok(answer.clone()?);
        }
        // The records that the rule wants are fetched before the app is asked.
        if !self.is_rehearsal() && self.wants.keys.is_empty() && self.wants.scans.is_empty() {
            self.wants.question = Some(question);
        }
        Err(Stop::Miss)
    }

    /// Writes a record. If the old record under `key` has been read, its additions are kept.
    pub fn put<T: Record>(&mut self, key: Key, record: T) {
        self.put_shared(key, Rc::new(record), None);
    }

    pub fn put_shared<T: Record>(&mut self, key: Key, record: Rc<T>, value: Option<Opaque>) {
        let additions = self.additions_under(&key);
        self.write(key, Envelope::written(record, value, additions));
    }

    /// Overwrites a record without reading it. The old record's additions are dropped, since they
    /// described its old contents.
    pub fn replace<T: Record>(&mut self, key: Key, record: Rc<T>, value: Option<Opaque>) {
        self.write(key, Envelope::written(record, value, Additions::default()));
    }

    /// Writes a record of any type, with its additions, as a restore does.
    pub fn write(&mut self, key: Key, envelope: Rc<Envelope>) {
        self.effects.writes.insert(key, Slot::Present(envelope));
    }

    /// The additions of a record whose absence means damage.
    pub fn additions<T: Record>(&mut self, key: &Key) -> Ruling<Additions> {
        let envelope = self.envelope(key)?.ok_or_else(|| damaged(key))?;
        Ok(envelope.additions::<T>(key)?.clone())
    }

    /// Sets or removes an addition of a record that is stored, or has just been written.
    pub fn set_addition<T: Record>(
        &mut self,
        key: &Key,
        feature: Feature,
        value: Option<&impl Codec>,
    ) -> Ruling<()> {
        // The feature is listed before the record is edited, since the record may be the header, which
        // listing changes.
        if value.is_some() {
            header::use_feature(self, feature)?;
        }
        self.edit_additions::<T>(key, |additions| match value {
            Some(value) => additions.insert(feature, encode(value)),
            None => additions.remove(feature),
        })
    }

    /// Unlike `set_addition`, this does not list a feature in the header.
    pub(crate) fn edit_additions<T: Record>(
        &mut self,
        key: &Key,
        edit: impl FnOnce(&mut Additions),
    ) -> Ruling<()> {
        let envelope = self.envelope(key)?.ok_or_else(|| damaged(key))?;
        let mut additions = envelope.additions::<T>(key)?.clone();
        edit(&mut additions);
        let envelope =
            Envelope::written(envelope.read::<T>(key)?, envelope.value.clone(), additions);
        let slot = match self.written(key) {
            Some(Slot::Inserted(_)) => Slot::Inserted(envelope),
            _ => Slot::Present(envelope),
        };
        self.effects.writes.insert(key.clone(), slot);
        Ok(())
    }

    /// Writes a record that must be new. If one is there, the transaction fails with CORRUPT.
    pub fn insert<T: Record>(&mut self, key: Key, record: T, value: Option<Opaque>) {
        let envelope = Envelope::written(Rc::new(record), value, Additions::default());
        self.effects.writes.insert(key, Slot::Inserted(envelope));
    }

    /// Deletes a record. Keys that differ only by consecutive last numbers share one request.
    pub fn delete(&mut self, key: Key) {
        self.effects.writes.insert(key, Slot::Absent);
    }

    pub fn notify(&mut self, notice: Notice) {
        self.effects.notices.push(notice);
    }

    /// Sets `flag` once the transaction has committed. A rule must change the handle's memory in no
    /// other way, since a direct change would survive a rollback.
    pub fn raise_on_commit(&mut self, flag: &Rc<Cell<bool>>) {
        self.effects.flags.push(flag.clone());
    }

    /// Runs `rule` as if `writes` had been made first, and gives what it would write. Nothing is kept.
    pub(crate) fn try_out<T>(
        &mut self,
        writes: &Records,
        rule: impl FnOnce(&mut View) -> Ruling<T>,
    ) -> Ruling<(T, Records)> {
        let mut trial = View::new(self.env, 0, self.fetched, writes, self.wants);
        trial.decided = Some(self.earlier);
        Ok((rule(&mut trial)?, trial.effects.writes))
    }

    pub fn savepoint(&self) -> Savepoint {
        Savepoint(self.effects.writes.clone())
    }

    /// Undoes the writes made since `savepoint`. Notices and other effects stay, so use this only in a
    /// rule that will then stop with a miss.
    pub fn roll_back_to(&mut self, savepoint: &Savepoint) {
        self.effects.writes = savepoint.0.clone();
    }

    /// The ledger's version as this transaction found it. It rises with each commit that changes
    /// numbers, documents or links.
    pub fn ledger_version(&self) -> u64 {
        self.fetched.head().map_or(0, |head| head.ledger_version)
    }

    /// Makes this commit count as a change to the ledger, with a version above `floor`.
    pub fn raise_ledger_version(&mut self, floor: u64) {
        self.effects.ledger_floor = self.effects.ledger_floor.max(Some(floor));
    }

    /// Fails if the head is damaged, or of a newer format.
    pub(super) fn check_head(&self) -> Result<(), Error> {
        match &self.fetched.head {
            HeadState::Refused(error) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub(super) fn stamps(&self) -> &'a [Stamp] {
        self.fetched.head().map_or(&[], |head| &head.stamps)
    }

    /// False for a store of an earlier format.
    pub(super) fn has_stored_head(&self) -> bool {
        self.fetched.head().is_some_and(|head| head.is_stored())
    }

    /// The additions of a record that has been read or written, and otherwise none.
    pub(crate) fn additions_under(&self, key: &Key) -> Additions {
        let envelope = self.known(key).flatten();
        envelope.map_or_else(Additions::default, |known| known.decoded_additions())
    }

    pub(crate) fn written(&self, key: &Key) -> Option<&Slot> {
        self.effects
            .writes
            .get(key)
            .or_else(|| self.earlier.get(key))
            .or_else(|| self.decided?.get(key))
    }

    fn known(&self, key: &Key) -> Option<Option<Rc<Envelope>>> {
        match self.written(key) {
            Some(slot) => Some(slot.envelope()),
            None => self.fetched.get(key),
        }
    }

    fn look_up(&mut self, key: &Key) -> Option<Option<Rc<Envelope>>> {
        let known = self.known(key);
        if known.is_none() && !self.wants.keys.contains(key) {
            self.wants.keys.insert(key.clone());
            if let HeadState::Unread = self.fetched.head {
                self.wants.keys.insert(header::key().clone());
            }
        }
        known
    }
}

/// Runs every one of several rulings before a miss stops the rule, so that one round serves them all.
pub(crate) fn try_all<T>(rulings: impl IntoIterator<Item = Ruling<T>>) -> Ruling<Vec<T>> {
    Vec::from_iter(rulings).into_iter().collect()
}

impl Wants {
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.keys.iter()
    }
}

impl Slot {
    pub fn of(envelope: Option<Rc<Envelope>>) -> Self {
        envelope.map_or(Self::Absent, Self::Present)
    }

    pub fn envelope(&self) -> Option<Rc<Envelope>> {
        match self {
            Self::Absent => None,
            Self::Present(envelope) | Self::Inserted(envelope) => Some(envelope.clone()),
        }
    }
}
