//! The jobs that one worker passes over, because its handler keeps releasing them. They stay ready
//! for every other worker, whose handler may know what to do with them.

use std::rc::Rc;

use super::state::root::{Index, Queue};
use super::state::set::Member;
use crate::engine::Ruling;
use crate::engine::limits::{CHUNK_ITEMS, CLAIMS_HELD, DECLINED_FIRST_MS, DECLINED_LONGEST_MS};

/// Times are on the worker's steady clock, and ids are in order.
#[derive(Default)]
pub struct Declined {
    /// Jobs that were released once. Each may run again immediately, since a single release
    /// is no sign of a loop.
    released: Vec<i64>,
    passed_over: Rc<Vec<i64>>,
    /// The last of `passed_over` in the order of claiming.
    furthest: Option<Member>,
    latest_release_ms: i64,
    /// How many times in a row the worker has passed over jobs for a while. Each such rest is twice as
    /// long as the one before.
    rests: u32,
}

impl Declined {
    pub fn note_release(&mut self, id: i64, priority: i64, now_ms: i64) {
        if !insert(&mut self.released, id) {
            insert(Rc::make_mut(&mut self.passed_over), id);
            self.furthest = self.furthest.max(Some(Member {
                rank: -priority,
                id,
            }));
            self.latest_release_ms = now_ms;
        }
    }

    pub fn passed_over(&self) -> Rc<Vec<i64>> {
        self.passed_over.clone()
    }

    /// When the jobs that are passed over get another run.
    pub fn rest_ends_ms(&self) -> Option<i64> {
        let rest_ms = (DECLINED_FIRST_MS << self.rests.min(16)).min(DECLINED_LONGEST_MS);
        self.furthest.map(|_| self.latest_release_ms + rest_ms)
    }

    pub fn advance_to(&mut self, now_ms: i64) {
        match self.rest_ends_ms() {
            Some(end_ms) if end_ms <= now_ms => {
                *self = Self {
                    released: self.passed_over.to_vec(),
                    rests: self.rests + 1,
                    ..Self::default()
                }
            }
            // The list is cleared now and then, or the ids of jobs that were released once and then
            // finished would pile up.
            None if self.rests == 0 && self.released.len() > 2 * CLAIMS_HELD => {
                self.released.clear()
            }
            _ => {}
        }
    }
}

/// Inserts `id` in order, and gives false if it was already there.
fn insert(ids: &mut Vec<i64>, id: i64) -> bool {
    let place = ids.binary_search(&id).err();
    place.inspect(|&index| ids.insert(index, id)).is_some()
}

impl Queue<'_, '_> {
    /// The first ready jobs that the worker has not declined. If it has declined more than
    /// `CHUNK_ITEMS`, the search jumps past the last of them, so that a claim's cost does not
    /// grow with their number.
    pub fn first_ready(&mut self, count: usize, declined: &Declined) -> Ruling<Vec<i64>> {
        let limit = count + declined.passed_over.len().min(CHUNK_ITEMS);
        let mut members = self.members(Index::Ready, None, false, limit)?;
        if members.len() == limit && declined.passed_over.len() > CHUNK_ITEMS {
            let after = declined.furthest.max(members.last().copied());
            members.extend(self.members(Index::Ready, after, false, count)?);
        }
        let ids = members.iter().map(|member| member.id);
        let is_wanted = |id: &i64| declined.passed_over.binary_search(id).is_err();
        Ok(ids.filter(is_wanted).take(count).collect())
    }
}
