//! What proves a rollback, and what does not.

use counterfoil::engine::halt::marks::{Marks, Review};
use counterfoil::engine::halt::{self, Cause};
use counterfoil::engine::limits::MARKS_KEPT;
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::series::Issue;
use counterfoil::engine::store::codec::encode;
use counterfoil::engine::store::cohort::{Cohort, Rule, rule};
use counterfoil::engine::store::header;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Env, Error, View};

use super::support::{halt_in_force, ids};
use crate::numbering::support::*;

/// A store, and the marks that its browser keeps.
struct Browser {
    store: MemoryStore,
    marks: Marks,
}

impl Browser {
    fn new() -> Self {
        Self {
            store: store(),
            marks: Marks::default(),
        }
    }

    /// Commits a cohort as the runtime does, and gives each call's number.
    fn commit(&mut self, rules: &[Rule], is_thorough: bool) -> Vec<Result<i64, Code>> {
        let env = Env {
            trusts_clock: false,
            now_ms: self.store.now_ms,
            seed: 1,
            session: 1,
            locale: HOST,
        };
        let mut cohort = Cohort::default();
        let reached = loop {
            let admission = self.store.admission.as_ref();
            let wants = match cohort.advance(rules, admission, &env).unwrap() {
                Some(wants) => wants,
                None => match Marks::review(&mut cohort, &env, &|| self.marks.clone(), is_thorough)
                {
                    Some(Review::Again(wants)) => wants,
                    Some(Review::Passed(reached, _)) => break reached,
                    None => break Marks::default(),
                },
            };
            self.store.fetch(wants, &mut cohort);
        };
        let (results, plan) = cohort.finish(None);
        self.store.commit(plan).unwrap();
        self.marks.merge(&reached);
        let number = |reply: Box<dyn std::any::Any>| reply.downcast().map_or(0, |number| *number);
        let results = results.into_iter();
        results
            .map(|result| result.map(number).map_err(|error: Error| error.code))
            .collect()
    }

    fn run(&mut self, rule: Rule) -> Result<i64, Code> {
        self.commit(&[rule], false).remove(0)
    }

    /// The cause of the halt that is in force after an `open`.
    fn open(&mut self) -> Option<Cause> {
        let marks = self.marks.clone();
        self.store.run(move |view| marks.check(view)).unwrap();
        halt_in_force(&mut self.store).map(|halt| halt.cause)
    }
}

fn issue() -> Rule {
    let series = Books::plain().series;
    rule(move |view| Ok(series.issue(view, &Issue::default())?.found.document.number))
}

fn next_of(name: &str, options: SequenceOptions) -> Rule {
    let sequence = Sequence::new(name.into(), options).unwrap();
    rule(move |view| sequence.next(view, &[]))
}

fn next() -> Rule {
    rule(|view| ids().next(view, &[]))
}

fn resume() -> Rule {
    rule(|view| halt::resume(view, "checked"))
}

/// A browser whose store has lost one `draw`, after `kept` of them.
fn rolled_back(draw: &Rule, kept: usize) -> Browser {
    let mut browser = Browser::new();
    browser.commit(&vec![draw.clone(); kept], false);
    let copy = browser.store.records.clone();
    browser.run(draw.clone()).unwrap();
    assert_eq!(browser.open(), None);
    browser.store.records = copy;
    browser
}

#[test]
fn a_counter_that_is_behind_or_gone_halts_the_next_open_or_draw() {
    let falling = SequenceOptions {
        step: Some(-1),
        ..SequenceOptions::default()
    };
    for draw in [issue(), next(), next_of("falling", falling)] {
        for kept in [0, 3] {
            assert_eq!(rolled_back(&draw, kept).open(), Some(Cause::RolledBack));
            let mut browser = rolled_back(&draw, kept);
            assert_eq!(browser.run(draw.clone()), Err(Code::Halted));
            assert_eq!(
                halt_in_force(&mut browser.store).unwrap().cause,
                Cause::RolledBack
            );
        }
    }
}

#[test]
fn a_thorough_review_stops_a_draw_from_another_counter_too() {
    let mut browser = rolled_back(&issue(), 3);
    assert_eq!(browser.commit(&[next()], true), [Err(Code::Halted)]);
}

#[test]
fn the_other_calls_of_the_cohort_go_on_and_an_advance_does_not_hide_the_rollback() {
    let mut browser = rolled_back(&next(), 3);
    let advance = rule(|view| ids().advance(view, &[], 50));
    assert_eq!(
        browser.commit(&[advance, next()], false),
        [Ok(0), Err(Code::Halted)]
    );
    assert_eq!(browser.commit(&[resume(), next()], true), [Ok(0), Ok(51)]);
}

#[test]
fn a_resume_outdates_the_marks_until_the_copy_is_put_back_again() {
    let mut browser = rolled_back(&next(), 3);
    let copy = browser.store.records.clone();
    for _ in 0..3 {
        assert_eq!(browser.open(), Some(Cause::RolledBack));
        browser.run(resume()).unwrap();
        assert_eq!(browser.open(), None);
        assert_eq!(browser.commit(&[issue()], true), [Ok(1)]);
        browser.store.records = copy.clone();
    }
}

#[test]
fn a_resume_in_the_cohort_that_finds_the_rollback_ends_its_halt() {
    let mut browser = rolled_back(&next(), 3);
    assert_eq!(
        browser.commit(&[next(), resume(), issue()], true),
        [Err(Code::Halted), Ok(0), Ok(1)]
    );
}

#[test]
fn a_rollback_to_a_halted_copy_shows_its_graver_cause() {
    let mut browser = rolled_back(&next(), 3);
    browser
        .store
        .run(|view| halt::halt(view, "moving"))
        .unwrap();
    assert_eq!(browser.open(), Some(Cause::RolledBack));
}

#[test]
fn a_cycle_another_id_a_late_mark_and_a_damaged_counter_prove_nothing() {
    let mut browser = Browser::new();
    let dial = |cycle| {
        let options = SequenceOptions {
            max: Some(3),
            cycle,
            ..SequenceOptions::default()
        };
        next_of("dial", options)
    };
    let turns =
        [false, false, false, true, false].map(|cycle| browser.commit(&[dial(cycle)], true)[0]);
    assert_eq!(turns, [1, 2, 3, 1, 2].map(Ok));
    assert_eq!(browser.open(), None);

    browser.run(issue()).unwrap();
    browser.store.run_cohort(&[issue()]).unwrap();
    assert_eq!(browser.open(), None);
    browser.store.records.remove(&counter_key());
    assert_eq!(
        (browser.open(), browser.run(issue())),
        (None, Err(Code::Corrupt))
    );

    (browser.store.records, browser.store.admission) = Default::default();
    let create = |view: &mut View| header::open(view, "another", false);
    browser.store.run(create).unwrap();
    assert_eq!((browser.open(), browser.run(issue())), (None, Ok(1)));
}

#[test]
fn marks_never_move_back_and_those_of_the_latest_counters_are_kept() {
    let mut browser = Browser::new();
    browser.run(next()).unwrap();
    let (early_marks, copy) = (browser.marks.clone(), browser.store.records.clone());
    browser.run(next()).unwrap();
    browser.marks.merge(&early_marks);
    browser.store.records = copy;
    assert_eq!(browser.open(), Some(Cause::RolledBack));

    let (mut browser, mut sizes) = (Browser::new(), Vec::new());
    for name in 100..100 + 2 * MARKS_KEPT {
        let copy = browser.store.records.clone();
        browser
            .run(next_of(&name.to_string(), Default::default()))
            .unwrap();
        sizes.push(encode(&browser.marks).len());
        let current = std::mem::replace(&mut browser.store.records, copy);
        assert_eq!(browser.open(), Some(Cause::RolledBack));
        browser.store.records = current;
    }
    assert_eq!(sizes[MARKS_KEPT - 1], sizes[2 * MARKS_KEPT - 1]);
}
