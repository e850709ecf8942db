//! Marks: how far this browser has seen its latest counters come. They are kept outside the object
//! store, so a counter that stands below its mark proves that older records were put back.
//!
//! A mark is made only after its commit, and may lag or be lost. Neither can halt a healthy store.

use std::cell::Cell;
use std::rc::Rc;

use super::Cause;
use crate::engine::counters::key_value::describe;
use crate::engine::counters::{UNORDERED, position};
use crate::engine::limits::MARKS_KEPT;
use crate::engine::store::codec::codec;
use crate::engine::store::cohort::Cohort;
use crate::engine::store::header;
use crate::engine::store::view::{Records, Wants};
use crate::engine::{Env, Key, Part, Ruling, Stop, View};

#[derive(Clone)]
struct Mark {
    store_id: String,
    counter: Vec<Part>,
    /// The store's count at the time. A later resume says that the counters are safe as they stand.
    resumes: u32,
    position: i64,
}

codec! { struct Mark { store_id, counter, resumes, position } }

/// Oldest first.
#[derive(Clone, Default)]
pub struct Marks(Vec<Mark>);

codec! { struct Marks { 0 } }

pub enum Review {
    /// Supply these, advance the cohort, and review it again.
    Again(Wants),
    /// How far the cohort's counters will have come, and a flag that its commit raises.
    Passed(Marks, Rc<Cell<bool>>),
}

impl Marks {
    /// A mark never moves back, since tabs make theirs in any order.
    pub fn merge(&mut self, later: &Self) {
        for mut mark in later.0.iter().cloned() {
            let is_same =
                |known: &Mark| known.counter == mark.counter && known.store_id == mark.store_id;
            if let Some(index) = self.0.iter().position(is_same) {
                let known = self.0.remove(index);
                if (known.resumes, known.position) > (mark.resumes, mark.position) {
                    mark = known;
                }
            }
            if self.0.len() >= MARKS_KEPT {
                self.0.remove(0);
            }
            self.0.push(mark);
        }
    }

    /// Halts the store if a counter stands below its mark, and tells whether it did. Every mark must
    /// be of a commit that came before this transaction.
    pub fn check(&self, view: &mut View) -> Ruling<bool> {
        if is_known_rolled_back(view)? {
            return Ok(false);
        }
        let (header, state) = (header::get(view)?, super::state(view)?);
        let is_binding =
            |mark: &&Mark| mark.store_id == header.store_id && mark.resumes >= state.resumes;
        let (mut outcome, mut behind, mut resumes) = (Ok(false), None, state.resumes);
        for mark in self.0.iter().filter(is_binding) {
            resumes = resumes.max(mark.resumes);
            match position(view, &Key::from_parts(&mark.counter)).map_err(Stop::failure) {
                Ok(Some(found)) if found < mark.position && mark.position != UNORDERED => {
                    behind = Some(&mark.counter);
                }
                Err(None) => outcome = Err(Stop::miss()),
                // Damage is for the calls that need the counter to report.
                _ => {}
            }
        }
        let Some([_, counter @ .., _]) = behind.map(Vec::as_slice) else {
            return outcome;
        };
        let reason = format!(
            "An older copy of the store is in place. Advance the counter {}, which has gone back, \
             and any others.",
            describe(counter)
        );
        // With the marks' count, the next resume outdates them all.
        super::impose(view, resumes, Cause::RolledBack, reason).map(|()| true)
    }

    /// For a cohort that has been decided. If it moves a counter in a store that was rolled back, it
    /// is decided anew behind a halt. Unless `is_thorough`, only the counters that it has read count.
    /// `None` if it moves no counter.
    pub fn review(
        cohort: &mut Cohort,
        env: &Env,
        known: &dyn Fn() -> Self,
        is_thorough: bool,
    ) -> Option<Review> {
        let (mut unused, mut wants, no_writes) =
            (Wants::default(), Wants::default(), Records::new());
        let writes = &cohort.effects.writes;
        let after = &mut View::new(env, 0, &cohort.fetched, writes, &mut unused);
        let reached = Self::reached(after, writes)
            .ok()
            .filter(|marks| !marks.0.is_empty())?;
        let mut before = View::new(env, 0, &cohort.fetched, &no_writes, &mut wants);
        if !is_dealt_with(&mut before, after).ok()? {
            match known().check(&mut before).map_err(Stop::failure) {
                Ok(true) => {
                    let mut halted = Cohort::default();
                    halted.effects = before.effects;
                    halted.fetched = std::mem::take(&mut cohort.fetched);
                    *cohort = halted;
                    return Some(Review::Again(Wants::default()));
                }
                Err(None) if is_thorough => return Some(Review::Again(wants)),
                _ => {}
            }
        }
        let has_committed = Rc::new(Cell::new(false));
        cohort.effects.flags.push(has_committed.clone());
        Some(Review::Passed(reached, has_committed))
    }

    fn reached(view: &mut View, writes: &Records) -> Ruling<Self> {
        let mut marks = Self::default();
        for key in writes.keys() {
            if let Ok(Some(position)) = position(view, key) {
                marks.merge(&Self(vec![Mark {
                    store_id: header::get(view)?.store_id.clone(),
                    counter: key.parts(),
                    resumes: super::state(view)?.resumes,
                    position,
                }]));
            }
        }
        Ok(marks)
    }
}

fn is_known_rolled_back(view: &mut View) -> Ruling<bool> {
    let halt = super::state(view)?.halt;
    Ok(halt.is_some_and(|halt| halt.cause == Cause::RolledBack))
}

/// Whether the cohort lies behind the halt already, or resumes numbering and so outdates the marks.
fn is_dealt_with(before: &mut View, after: &mut View) -> Ruling<bool> {
    let resumes = super::state(after)?.resumes != super::state(before)?.resumes;
    Ok(resumes || is_known_rolled_back(after)?)
}
