//! Decides a cohort of calls in order, fetching what they miss in as few rounds as it can.

use std::any::Any;
use std::rc::Rc;

use super::cache::Cache;
use super::fetched::Fetched;
use super::header::{self, Admission};
use super::journal;
use super::plan::{Plan, Storing};
use super::record::Envelope;
use super::view::{Answer, Effects, Hit, Records, Wants};
use crate::engine::{Code, Env, Error, Key, Ruling, Scan, Stop, View};

pub type Reply = Box<dyn Any>;
pub type Rule = Rc<dyn Fn(&mut View) -> Ruling<Reply>>;
pub type Results = Vec<Result<Reply, Error>>;

pub fn rule<R: 'static>(rule: impl Fn(&mut View) -> Ruling<R> + 'static) -> Rule {
    Rc::new(move |view| Ok(Box::new(rule(view)?)))
}

pub fn unbox<R: 'static>(reply: Reply) -> Result<R, Error> {
    let wrong_type = |_| Error::new(Code::Corrupt, "A call's reply had the wrong type.");
    Ok(*reply.downcast().map_err(wrong_type)?)
}

/// Guesses what a cohort will read, so that one round usually fetches it all. The calls are rehearsed
/// on the store as the cache last saw it. That only chooses what to fetch, and decides nothing.
pub fn forecast(cache: &Cache, rules: &[Rule], env: &Env) -> Wants {
    let mut wants = Wants::default();
    wants.keys.insert(header::key().clone());
    let remembered = Fetched::remembered(cache);
    rehearse(rules, env, &remembered, &Records::new(), &mut wants);
    wants
}

#[derive(Default)]
pub struct Cohort {
    fetched: Fetched,
    effects: Effects,
    results: Results,
    /// What the app has said to the questions of the first call that is undecided.
    answers: Vec<Answer>,
}

impl Cohort {
    pub fn new(cache: Cache) -> Self {
        let mut cohort = Self::default();
        cohort.fetched.cache = cache;
        cohort
    }

    pub fn supply(&mut self, key: Key, envelope: Option<Rc<Envelope>>) {
        self.fetched.supply(key, envelope);
    }

    /// A round's scans must be supplied after its records, since the head is laid over their hits.
    pub fn supply_scan(&mut self, scan: Scan, hits: Vec<Hit>) {
        self.fetched.supply_scan(scan, hits);
    }

    pub fn answer(&mut self, answer: Answer) {
        self.answers.push(answer);
    }

    /// Whether the cohort can finish early, which it can if some calls are decided and the app has
    /// answered no question for the others.
    pub fn may_stop(&self) -> bool {
        !self.results.is_empty() && self.answers.is_empty()
    }

    /// Runs a rule that belongs to no call, ahead of the calls. The head must have been supplied, and
    /// the rule may read only the header. If the rule fails, its writes are dropped, and `advance` then
    /// reports what is wrong with the head.
    pub fn run_first(&mut self, env: &Env, rule: impl FnOnce(&mut View) -> Ruling<()>) {
        let (mut wants, no_writes) = (Wants::default(), Records::new());
        let mut view = View::new(env, 0, &self.fetched, &no_writes, &mut wants);
        if rule(&mut view).is_ok() {
            self.effects.merge(view.effects);
        }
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
            let no_writes = Records::new();
            let view = &mut View::new(env, 0, &self.fetched, &no_writes, &mut wants);
            match header::admit(view, admission).map_err(Stop::failure) {
                Ok(()) => {}
                Err(None) => return Ok(Some(wants)),
                Err(Some(error)) => return Err(error),
            }
        }
        for (index, rule) in rules.iter().enumerate().skip(self.results.len()) {
            let mut view = View::new(env, index, &self.fetched, &self.effects.writes, &mut wants);
            view.answers = &self.answers;
            let mut outcome = rule(&mut view);
            if admission.is_some() && outcome.is_ok() {
                outcome = journal::note_writes(&mut view).and(outcome);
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
                    // The call that missed is rehearsed too, since what later calls read may
                    // depend on its writes.
                    if let undecided @ [_, _, ..] = &rules[index..] {
                        let writes = &self.effects.writes;
                        rehearse(undecided, env, &self.fetched, writes, &mut wants);
                    }
                    return Ok(Some(wants));
                }
            }
            self.answers.clear();
        }
        Ok(None)
    }

    /// Gives the result of each call that is decided, what to send to the store, and the next cache.
    pub fn finish(self, storing: Storing) -> (Results, Plan, Cache) {
        let (plan, cache) = Plan::new(self.fetched, self.effects, storing);
        // The cache is dropped after damage is found. A repair from outside would not change the head's
        // versions, so the cache would go on giving the damaged record.
        let is_damage = |result: &Result<Reply, Error>| {
            result
                .as_ref()
                .is_err_and(|error| error.code == Code::Corrupt)
        };
        match self.results.iter().any(is_damage) {
            true => (self.results, plan, Cache::default()),
            false => (self.results, plan, cache),
        }
    }
}

/// Runs calls only to learn what they will read.
fn rehearse(rules: &[Rule], env: &Env, fetched: &Fetched, decided: &Records, wants: &mut Wants) {
    let mut writes = Records::new();
    for rule in rules {
        let mut view = View::new(env, 0, fetched, &writes, wants);
        (view.decided, view.is_rehearsal) = (Some(decided), true);
        if rule(&mut view).is_ok() {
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
        self.ledger_floor = self.ledger_floor.max(later.ledger_floor);
        for notice in later.notices {
            notice.add_to(&mut self.notices);
        }
    }
}
