//! Decides a cohort of calls in order, fetching what they miss in as few rounds as it can.

use std::any::Any;
use std::rc::Rc;

use super::header::{self, Admission};
use super::plan::Plan;
use super::record::Envelope;
use super::stamp::Stamp;
use super::view::{Answer, Effects, Fetched, Hit, Records, Slot, Wants};
use crate::engine::{Code, Env, Error, Key, Ruling, Scan, Stop, View};

pub type Reply = Box<dyn Any>;
pub type Rule = Rc<dyn AnyRule>;

/// A rule with a reply of any type. As a `dyn Fn`, each would be in the wasm with two more ways to call it.
pub trait AnyRule {
    fn decide(&self, view: &mut View) -> Ruling<Reply>;
}

impl<R: 'static, F: Fn(&mut View) -> Ruling<R>> AnyRule for F {
    fn decide(&self, view: &mut View) -> Ruling<Reply> {
        Ok(Box::new(self(view)?))
    }
}

pub fn rule<R: 'static>(rule: impl Fn(&mut View) -> Ruling<R> + 'static) -> Rule {
    Rc::new(rule)
}

pub fn unbox<R: 'static>(reply: Reply) -> Result<R, Error> {
    Ok(*reply.downcast().map_err(wrong_type)?)
}

/// It takes the reply, so that the code which drops it is in the wasm once.
#[inline(never)]
fn wrong_type(_: Reply) -> Error {
    Error::new(Code::Corrupt, "A call's reply had the wrong type.")
}

#[derive(Default)]
pub struct Cohort {
    pub(crate) fetched: Fetched,
    pub(crate) effects: Effects,
    results: Vec<Result<Reply, Error>>,
    /// Those of the first call that is undecided.
    answers: Vec<Answer>,
}

impl Cohort {
    pub fn supply(&mut self, key: Key, envelope: Option<Rc<Envelope>>) {
        let slot = envelope.map_or(Slot::Absent, Slot::Present);
        self.fetched.records.insert(key, slot);
    }

    pub fn supply_scan(&mut self, scan: Scan, hits: Vec<Hit>) {
        self.fetched.note_found(&hits);
        self.fetched.scans.push((scan, hits.into()));
    }

    pub fn answer(&mut self, answer: Answer) {
        self.answers.push(answer);
    }

    /// Whether it can finish here, with some calls decided and the app asked nothing for the others.
    pub fn may_stop(&self) -> bool {
        !self.results.is_empty() && self.answers.is_empty()
    }

    /// Decides as many calls as it can, and gives what to supply next, or `None` when all are
    /// decided. An error fails the whole cohort: the store is not the one that `admission` is for.
    pub fn advance(
        &mut self,
        rules: &[Rule],
        admission: Option<&Admission>,
        env: &Env,
    ) -> Result<Option<Wants>, Error> {
        let mut wants = Wants::default();
        if let Some(admission) = admission {
            match header::admit(
                &mut View::new(env, 0, &self.fetched, &Records::new(), &mut wants),
                admission,
            )
            .map_err(Stop::failure)
            {
                Ok(()) => {}
                Err(None) => return Ok(Some(wants)),
                Err(Some(error)) => return Err(error),
            }
        }
        for (index, rule) in rules.iter().enumerate().skip(self.results.len()) {
            let mut view = View::new(env, index, &self.fetched, &self.effects.writes, &mut wants);
            view.answers = &self.answers;
            let mut outcome = rule.decide(&mut view);
            if admission.is_some() && outcome.is_ok() {
                outcome = header::cover_new_records(&mut view).and(outcome);
            }
            match outcome.map_err(Stop::failure) {
                Ok(reply) => {
                    let effects = view.effects;
                    self.effects.merge(effects);
                    self.results.push(Ok(reply));
                }
                Err(Some(error)) => self.results.push(Err(error)),
                Err(None) if view.wants.question.is_some() => return Ok(Some(wants)),
                Err(None) if view.neighbour_reach > 0 => {
                    let reach = view.neighbour_reach;
                    self.fetched.scan_neighbours(&mut wants, reach);
                    return Ok(Some(wants));
                }
                Err(None) => {
                    // With the call that missed, since the others' keys may follow from its writes.
                    if let undecided @ [_, _, ..] = &rules[index..] {
                        let writes = &self.effects.writes;
                        rehearse(undecided, env, &self.fetched, writes, &mut wants, false);
                    }
                    return Ok(Some(wants));
                }
            }
            self.answers.clear();
        }
        Ok(None)
    }

    /// The result of each call that is decided, and what to send to the store. With a stamp, the plan has evidence.
    pub fn finish(mut self, stamp: Option<Stamp>) -> (Vec<Result<Reply, Error>>, Plan) {
        (std::mem::take(&mut self.results), Plan::new(self, stamp))
    }
}

/// Runs calls only to learn what they will read.
pub(crate) fn rehearse(
    rules: &[Rule],
    env: &Env,
    fetched: &Fetched,
    decided: &Records,
    wants: &mut Wants,
    wants_every_read: bool,
) {
    let mut writes = Records::new();
    for rule in rules {
        let mut view = View::new(env, 0, fetched, &writes, wants);
        view.rehearsed_on = Some(decided);
        view.wants_every_read = wants_every_read;
        if rule.decide(&mut view).is_ok() {
            let mut effects = view.effects;
            writes.extend(effects.writes);
            wants.notices.append(&mut effects.notices);
        }
    }
}

impl Effects {
    fn merge(&mut self, later: Self) {
        self.writes.extend(later.writes);
        self.deferred.extend(later.deferred);
        self.flags.extend(later.flags);
        for notice in later.notices {
            notice.add_to(&mut self.notices);
        }
    }
}
