//! A job: its stored card, the records beside it, and what callers get.

use std::rc::Rc;

use super::payload::PayloadRecords;
use crate::engine::queue::workflow::flow::JobFlow;
use crate::engine::store::additions::Additions;
use crate::engine::store::codec::{Codec, Reader, codec};
use crate::engine::{Code, Deferred, Error, Record};

/// A job that still cannot be read after this many failures has lost its value, and must stop
/// holding up its group. With the default backoff that takes about an hour.
const UNREAD_FAILURES: i64 = 20;

/// Cards in one record, so that jobs which run together share a request. Part of the stored format.
pub(crate) const DECK_CARDS: i64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobState {
    Ready,
    Delayed,
    Blocked,
    Running,
    Done,
    Dead,
    Cancelled,
}

codec! {
    enum JobState {
        0 => Ready,
        1 => Delayed,
        2 => Blocked,
        3 => Running,
        4 => Done,
        5 => Dead,
        6 => Cancelled,
    }
}

#[derive(Clone)]
pub struct Job {
    pub id: i64,
    pub uid: u128,
    pub state: JobState,
    pub priority: i64,
    pub group: Option<Rc<str>>,
    pub failures: i64,
    pub crashes: i64,
    pub created_ms: i64,
    /// By the device's clock.
    pub run_at_ms: Option<i64>,
    pub payload: PayloadRecords,
    /// The record of the job's last error. It decodes as a [`Failure`], and its user's value is the
    /// error's details.
    pub last_error: Option<Deferred>,
    /// The records of the result, the progress and each input hold only a user's value, so
    /// they decode as `()`.
    pub result: Option<Deferred>,
    pub progress: Option<Deferred>,
    pub inputs: Option<Vec<Deferred>>,
}

impl Job {
    /// The error if one of the job's values cannot be read, or `None` if they all can.
    pub fn damage(&self) -> Option<Error> {
        let mut damage = self.payload.read().err();
        let inputs = self.inputs.as_deref().unwrap_or_default();
        for values in [self.result.as_slice(), self.progress.as_slice(), inputs] {
            for value in values {
                damage = damage.or(value.read::<()>().err());
            }
        }
        damage
    }

    /// Whether the error from `damage` may be only a temporary failure to read, so that the
    /// job is worth retrying.
    pub fn may_read_later(&self) -> bool {
        let inputs = self.inputs.iter().flatten();
        let mut values = inputs.chain(self.payload.records()).chain(&self.progress);
        let failed_so_before = self.last_error.as_ref().is_some_and(|last| {
            let last = last.read::<Failure>();
            last.is_ok_and(|(failure, _)| failure.name == Code::Corrupt.as_str())
        });
        values.any(Deferred::is_unread) && !(failed_so_before && self.failures >= UNREAD_FAILURES)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub name: String,
    pub message: String,
}

codec! { struct Failure { name, message } }

impl Record for Failure {}

/// The cards of [`DECK_CARDS`] neighbouring ids. A card is `None` once its job is forgotten.
#[derive(Clone, Default)]
pub(crate) struct Deck(pub Vec<Option<Rc<Card>>>);

/// The byte before each job of a deck.
const FORGOTTEN: u64 = 0;
const PLAIN: u64 = 1;
const WITH_ADDITIONS: u64 = 2;

impl Codec for Deck {
    fn write(&self, bytes: &mut Vec<u8>) {
        (self.0.len() as u64).write(bytes);
        for card in &self.0 {
            let Some(card) = card else {
                FORGOTTEN.write(bytes);
                continue;
            };
            let is_plain = card.additions.is_empty();
            (if is_plain { PLAIN } else { WITH_ADDITIONS }).write(bytes);
            card.write(bytes);
            card.additions.write_if_any(bytes);
        }
    }

    fn read(reader: &mut Reader) -> Self {
        let length = reader.length();
        let read_card = |_| {
            let shape = reader.at_most(WITH_ADDITIONS);
            (shape != FORGOTTEN).then(|| {
                let mut card = Card::read(reader);
                if shape == WITH_ADDITIONS {
                    card.additions = Additions::read(reader);
                }
                Rc::new(card)
            })
        };
        Self((0..length).map(read_card).collect())
    }
}

impl Record for Deck {}

/// A job's stored state, without its payload.
#[derive(Clone)]
pub(crate) struct Card {
    pub state: JobState,
    pub priority: i64,
    pub group: Option<Rc<str>>,
    /// The job's dedupe key, which is kept only until the job is first claimed.
    pub dedupe: Option<Rc<str>>,
    pub failures: i64,
    pub crashes: i64,
    pub created_ms: i64,
    pub due: Due,
    pub has_error: bool,
    pub has_result: bool,
    /// The job's place among the finished ones, once it is done or cancelled. Until then,
    /// [`Card::note_backoff`] uses the field.
    pub finish_rank: i64,
    /// A random part of the job's uid. It keeps uids distinct even when a restored backup
    /// hands out an id again.
    pub salt: u32,
    pub additions: Additions,
    /// The workflow addition, decoded. `Queue::card` fills it, so it is empty in a deck.
    pub flow: JobFlow,
}

codec! {
    struct Card {
        state, priority, group, dedupe, failures, crashes, created_ms, due, has_error,
        has_result, finish_rank, salt,
    } except additions, flow
}

#[derive(Clone, Copy)]
pub(crate) enum Due {
    Now,
    /// On the queue's clock.
    After(i64),
    /// On the device's clock.
    At(i64),
}

codec! { enum Due { 0 => Now, 1 => After(value), 2 => At(value) } }

impl Card {
    /// Marks the job's delay as a backoff, by copying its due time into `finish_rank`, which an
    /// unfinished job does not otherwise use. A new delay has another due time, so it clears the mark.
    pub fn note_backoff(&mut self) {
        if let Due::After(time_ms) = self.due {
            self.finish_rank = time_ms;
        }
    }

    pub fn is_backing_off(&self) -> bool {
        matches!(self.due, Due::After(time_ms) if time_ms == self.finish_rank)
    }
}

impl JobState {
    pub const ALL: [Self; 7] = [
        Self::Ready,
        Self::Delayed,
        Self::Blocked,
        Self::Running,
        Self::Done,
        Self::Dead,
        Self::Cancelled,
    ];

    pub fn as_str(self) -> &'static str {
        [
            "ready",
            "delayed",
            "blocked",
            "running",
            "done",
            "dead",
            "cancelled",
        ][self as usize]
    }

    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }

    /// Whether no worker will take the job further.
    pub fn is_settled(self) -> bool {
        self.is_finished() || self == Self::Dead
    }
}

/// A new job's salt has few enough bits to be stored in three bytes.
pub(crate) const SALT_BITS: u32 = 21;

/// The salt for a job's next payload. The low bits advance by a small step, so that no uid
/// repeats in thousands of payloads. The high bits are random, so that a restored copy of the
/// store gives different uids.
pub(crate) fn next_salt(salt: u32, random: u64) -> u32 {
    const LOW_MASK: u32 = (1 << SALT_BITS) - 1;
    const LONGEST_STRIDE: u32 = 512;
    let stride = 1 + random as u32 % LONGEST_STRIDE;
    salt.wrapping_add(stride) & LOW_MASK | random as u32 & !LOW_MASK
}

/// A job's uid, shaped as a version 8 UUID so that it fits a uuid column. Servers hold on to uids,
/// so this is part of the stored format.
pub(crate) fn uid(queue_salt: u64, card: &Card, id: i64) -> u128 {
    const VERSION: u64 = 0x8000;
    const VERSION_MASK: u64 = 0xf000;
    const VARIANT: u64 = 1 << 63;
    /// The bits below the variant.
    const FREE_BITS: u32 = 62;
    let high = queue_salt & !VERSION_MASK | VERSION;
    // The rotation puts the salt's low `SALT_BITS` at the top. A salt with no higher bits then gives the
    // same uid as it did before salts were widened.
    let salt = card.salt.rotate_right(SALT_BITS);
    let salted_id = (u64::from(salt) << (FREE_BITS - u32::BITS)) ^ id as u64;
    let low = salted_id & ((1 << FREE_BITS) - 1) | VARIANT;
    u128::from(high) << 64 | u128::from(low)
}
