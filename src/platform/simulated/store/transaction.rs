//! The tab's side of one transaction.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::database::{RawTransaction, Work, database};
use super::observer::Landed;
use crate::engine::store::cohort::Cohort;
use crate::engine::store::deferred::DeferredRead;
use crate::engine::store::plan::Write;
use crate::engine::store::record::{Stored, damaged};
use crate::engine::store::view::Wants;
use crate::engine::{Code, Error, Key};
use crate::platform::Alarm;
use crate::platform::simulated::schedule::device;

/// Only one task at a time may wait on a transaction.
pub struct Transaction {
    pub raw: RawTransaction,
    /// Rings when a request is answered, and when the transaction ends.
    pub alarm: Rc<Alarm>,
    pub(in crate::platform) ending: Rc<OnceCell<Result<(), Error>>>,
    is_committing: Cell<bool>,
    /// The cohort that has been decided and not yet sent.
    pub(super) decided: Cell<Option<Landed>>,
}

/// What each deferred read found, once it has been carried out.
pub(super) type Found = Rc<RefCell<Vec<Vec<Stored>>>>;

/// The requests of one plan.
#[derive(Default)]
pub struct Sent {
    found: Found,
    /// `None` if there was nothing to send.
    is_answered: Option<Rc<Cell<bool>>>,
}

impl Transaction {
    pub(super) fn new(raw: RawTransaction) -> Rc<Self> {
        let (alarm, ending) = (Alarm::new(), Rc::new(OnceCell::new()));
        let (rung, ended) = (alarm.clone(), ending.clone());
        raw.on_end(Box::new(move |ending| {
            ended.get_or_init(|| ending);
            rung.ring();
        }));
        Rc::new(Self {
            raw,
            alarm,
            ending,
            is_committing: Cell::new(false),
            decided: Cell::new(None),
        })
    }

    pub fn join(raw: &RawTransaction) -> Result<Rc<Self>, Error> {
        raw.is_open()
            .then(|| Self::new(raw.clone()))
            .ok_or_else(super::finished)
    }

    pub fn commit(&self) {
        self.is_committing.set(true);
        self.raw.commit();
    }

    /// Commits, sometimes after waiting for the writes to be answered, as is done in Firefox.
    pub async fn commit_whole(&self, _latest: Option<&Sent>) -> Result<(), Error> {
        if device().random.borrow_mut().bool() {
            self.idle().await?;
        }
        self.commit();
        Ok(())
    }

    pub fn let_end(&self) {}

    pub fn is_committing(&self) -> bool {
        self.is_committing.get()
    }

    /// True if nothing will be written.
    pub fn abort(&self, reason: Error) -> bool {
        let is_aborted = self.raw.abort();
        if is_aborted {
            self.abandon(reason);
        }
        is_aborted
    }

    pub async fn prefetch(
        &self,
        first: &Key,
        wants: &dyn Fn() -> Wants,
        cohort: &mut Cohort,
    ) -> Result<(), Error> {
        let wants = wants();
        assert!(wants.keys().any(|key| key == first));
        self.fetch(wants, cohort).await
    }

    /// Reads the records after the simulated round trip. The result is the same as reading before it,
    /// because nobody else can write until the transaction ends.
    pub async fn fetch(&self, wants: Wants, cohort: &mut Cohort) -> Result<(), Error> {
        self.round_trip(Box::new(|_| fail_at_times())).await?;
        database().table.borrow_mut().fetch(wants, cohort);
        Ok(())
    }

    pub async fn provoke_compaction(&self) -> Result<(), Error> {
        self.commit();
        self.ended().await
    }

    pub async fn idle(&self) -> Result<(), Error> {
        self.round_trip(Box::new(|_| Ok(()))).await
    }

    pub fn send(&self, reads: &[DeferredRead], writes: &[Write]) -> Result<Sent, Error> {
        let mut sent = Sent::default();
        if let Some(mut decided) = self.decided.take() {
            decided.reads = (reads.to_vec(), sent.found.clone());
            self.raw.note(decided);
        }
        if reads.is_empty() && writes.is_empty() {
            return Ok(sent);
        }
        let (reads, writes, found) = (reads.to_vec(), writes.to_vec(), sent.found.clone());
        let work = move |raw: &RawTransaction| {
            found.replace(
                reads
                    .iter()
                    .map(|read| values(read.first(), read.last()))
                    .collect(),
            );
            writes.into_iter().try_for_each(|write| apply(raw, write))?;
            fail_at_times()
        };
        let is_answered = self.request(Box::new(work));
        sent.is_answered = Some(is_answered.inspect_err(|error| _ = self.abort(error.clone()))?);
        Ok(sent)
    }

    pub async fn confirm(&self, sent: &Sent) -> Result<(), Error> {
        match &sent.is_answered {
            Some(is_answered) => self.answered(is_answered).await,
            None => Ok(()),
        }
    }

    pub async fn read_deferred(&self, reads: &[DeferredRead]) -> Result<(), Error> {
        self.decided.take();
        let sent = self.send(reads, &[])?;
        self.confirm(&sent).await?;
        _ = sent.supply(reads);
        Ok(())
    }

    pub async fn await_reads(&self, _sent: &Sent, _reads: &[DeferredRead]) {}

    pub fn clear(&self) -> Result<(), Error> {
        let everything = Write::Delete(Key::from_parts(&[]), Key::from_parts(&[]).end());
        self.send(&[], &[everything]).map(drop)
    }

    fn request(&self, work: Work) -> Result<Rc<Cell<bool>>, Error> {
        let is_answered = Rc::new(Cell::new(false));
        let (answered, alarm) = (is_answered.clone(), self.alarm.clone());
        let on_answer = move || {
            answered.set(true);
            alarm.ring();
        };
        self.raw
            .request(work, Box::new(on_answer))
            .map(|()| is_answered)
    }

    async fn round_trip(&self, work: Work) -> Result<(), Error> {
        self.answered(&*self.request(work)?).await
    }

    async fn answered(&self, is_answered: &Cell<bool>) -> Result<(), Error> {
        loop {
            self.alarm.wait().await;
            if let Some(Err(error)) = self.ending() {
                return Err(error);
            }
            if is_answered.get() {
                return Ok(());
            }
        }
    }
}

impl Sent {
    pub fn append(&mut self, later: Self) {
        self.is_answered = later.is_answered;
    }

    /// Gives the reads that must be made again, which here are none.
    #[must_use]
    pub fn supply(&self, reads: &[DeferredRead]) -> Vec<DeferredRead> {
        supply(reads, &self.found.borrow());
        Vec::new()
    }

    /// Always `None`, because a simulated transaction reports the cause of its own failure.
    pub fn failure(&self) -> Option<Error> {
        None
    }
}

pub(super) fn supply(reads: &[DeferredRead], found: &[Vec<Stored>]) {
    reads
        .iter()
        .zip(found)
        .for_each(|(read, values)| read.supply(values.clone()));
}

fn values(first: &Key, last: &Key) -> Vec<Stored> {
    let database = database();
    let table = database.table.borrow();
    table
        .records
        .range(first..=last)
        .map(|(_, stored)| stored.clone())
        .collect()
}

fn apply(raw: &RawTransaction, write: Write) -> Result<(), Error> {
    match write {
        Write::Insert(key, _) if !values(&key, &key).is_empty() => return Err(damaged(&key)),
        Write::Put(key, stored) | Write::Insert(key, stored) => {
            if device().strikes("full disk", |faults| faults.full_disk) {
                return Err(Error::new(Code::QuotaExceeded, "Storage is full."));
            }
            raw.set(key, Some(stored));
        }
        Write::Delete(first, last) => {
            let keys: Vec<Key> = database()
                .table
                .borrow()
                .records
                .range(first..=last)
                .map(|(key, _)| key.clone())
                .collect();
            keys.into_iter().for_each(|key| raw.set(key, None));
        }
    }
    Ok(())
}

fn fail_at_times() -> Result<(), Error> {
    match device().strikes("failed request", |faults| faults.failed_request) {
        true => Err(Error::new(Code::Storage, "The browser's storage failed.")),
        false => Ok(()),
    }
}
