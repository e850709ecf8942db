//! A child's list of parents, and the one among them that it watches.
//!
//! Changing a card rewrites its whole deck. So a long list of parents lies in a record of its
//! own, and a card watches only one unfinished parent. The other parents can then finish
//! without a write to the child's card.

use super::gate::Gate;
use crate::engine::queue::limits::PARENTS_IN_CARD;
use crate::engine::queue::state::job::{Card, JobState};
use crate::engine::queue::state::root::Queue;
use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::header;
use crate::engine::store::kind;
use crate::engine::{Record, Ruling};

/// A card holds this in place of its parents when their list has its own record. No gate has
/// the number 0.
const LISTED_APART: [i64; 1] = [0];

struct ParentList(Vec<i64>);

codec! { struct ParentList { 0 } }

impl Record for ParentList {}

impl Card {
    fn has_parent_list(&self) -> bool {
        self.flow.parents.as_deref() == Some(&LISTED_APART)
    }
}

impl Queue<'_, '_> {
    pub fn put_parents(&mut self, id: i64, card: &mut Card, mut gates: Vec<i64>) -> Ruling<()> {
        if gates.len() > 1 {
            header::use_feature(self.view, Feature::MANY_PARENTS)?;
        }
        if gates.len() > PARENTS_IN_CARD {
            let list = ParentList(std::mem::replace(&mut gates, LISTED_APART.into()));
            self.view.put(self.job_key(kind::PARENTS, id), list);
        }
        card.flow.parents = Some(gates);
        Ok(())
    }

    pub fn want_parents(&mut self, id: i64, card: &Card) {
        if card.has_parent_list() {
            self.view.want(&self.job_key(kind::PARENTS, id));
        }
    }

    pub fn delete_parents(&mut self, id: i64, card: &Card) {
        if card.has_parent_list() {
            self.view.delete(self.job_key(kind::PARENTS, id));
        }
    }

    /// The gate of each job in this job's `after`, in that order.
    pub fn parent_gates(&mut self, id: i64, card: &Card) -> Ruling<Vec<i64>> {
        if !card.has_parent_list() {
            return Ok(card.flow.parents.clone().unwrap_or_default());
        }
        let list = self
            .view
            .require::<ParentList>(&self.job_key(kind::PARENTS, id))?;
        Ok(list.0.clone())
    }

    /// Makes a child watch one of its parents that is not done, or none if they all are.
    ///
    /// The parent is chosen by a hash of its gate's number. In whatever order n parents
    /// finish, the child then switches parent only about log n times, and children of the
    /// same parents switch together.
    pub fn watch_next_parent(&mut self, id: i64, card: &mut Card) -> Ruling<()> {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        let gates = self.parent_gates(id, card)?;
        self.want_gates(&gates);
        let mut open = Vec::new();
        for number in gates {
            let gate = self
                .view
                .require::<Gate>(&self.job_key(kind::GATE, number))?;
            if gate.ending != Some(JobState::Done) {
                open.push(number);
            }
        }
        let scrambled = |&number: &i64| (number as u64).wrapping_mul(GOLDEN_RATIO);
        card.flow.awaited = Vec::from_iter(open.into_iter().min_by_key(scrambled));
        Ok(())
    }

    /// Whether a job could never run, because a parent is cancelled or its result was erased.
    pub fn has_lost_parent(&mut self, id: i64, card: &Card) -> Ruling<bool> {
        let gates = self.parent_gates(id, card)?;
        self.want_gates(&gates);
        for number in gates {
            let key = self.job_key(kind::GATE, number);
            let is_cancelled = self.view.require::<Gate>(&key)?.ending == Some(JobState::Cancelled);
            let is_erased = self
                .view
                .additions::<Gate>(&key)?
                .get(Feature::ERASED_INPUTS, &key)?;
            if is_cancelled || is_erased == Some(true) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
