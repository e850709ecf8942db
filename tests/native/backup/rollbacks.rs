//! What proves a rollback, and what does not.

use counterfoil::engine::halt::mark::Mark;
use counterfoil::engine::halt::{self, Cause};
use counterfoil::engine::queue::{self, NewJob, Spec};
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::series::{Issue, Locator};
use counterfoil::engine::store::cohort::{Rule, rule};
use counterfoil::engine::store::header;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, View};

use super::support::{halt_in_force, ids};
use crate::numbering::support::*;
use crate::storage::fixture::load;
use crate::storage::questions::open;

/// A store, and the mark that its browser keeps.
struct Browser {
    store: MemoryStore,
    mark: Mark,
}

impl Browser {
    fn new(mut store: MemoryStore) -> Self {
        let mark = Mark {
            store_id: store.run(header::get).unwrap().store_id.clone(),
            ledger_version: 0,
        };
        Self { store, mark }
    }

    /// Commits a cohort as the runtime does, and gives each call's number.
    fn commit(&mut self, calls: &[Rule]) -> Vec<Result<i64, Code>> {
        let mark = self.mark.clone();
        let rules = [&[rule(move |view| mark.check(view))], calls].concat();
        let (results, plan) = self.store.decide(&rules).unwrap();
        self.mark.ledger_version = plan.ledger_version.unwrap_or(self.mark.ledger_version);
        self.store.commit(plan).unwrap();
        let number = |reply: Box<dyn std::any::Any>| reply.downcast().map_or(0, |number| *number);
        let results = results.into_iter().skip(1);
        results
            .map(|result| result.map(number).map_err(|error| error.code))
            .collect()
    }

    fn run(&mut self, rule: Rule) -> Result<i64, Code> {
        self.commit(&[rule]).remove(0)
    }

    /// The cause of the halt that is in force after an `open`.
    fn open(&mut self) -> Option<Cause> {
        self.commit(&[]);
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

/// A browser whose store has lost the calls in `lost`, and has kept those in `kept`.
fn rolled_back(kept: &[Rule], lost: &[Rule]) -> Browser {
    let mut browser = Browser::new(store());
    browser.commit(kept);
    let copy = browser.store.records.clone();
    for call in lost {
        browser.run(call.clone()).unwrap();
    }
    assert_ne!(browser.open(), Some(Cause::RolledBack));
    browser.store.records = copy;
    browser
}

#[test]
fn any_lost_change_of_the_ledger_halts_the_next_open_or_draw() {
    let (sealed, erased) = (Books::plain().series, Books::plain().series);
    let cycling = SequenceOptions {
        max: Some(3),
        cycle: true,
        ..SequenceOptions::default()
    };
    let changes = [
        issue(),
        next(),
        next_of("dial", cycling),
        rule(move |view| sealed.seal(view, &[], date("2026-01-01").unwrap(), false)),
        rule(move |view| erased.erase(view, &Locator::Text("1".into()), "asked")),
        rule(|view| halt::halt(view, "moving")),
    ];
    for change in changes {
        let lost = [change];
        assert_eq!(
            rolled_back(&[issue()], &lost).open(),
            Some(Cause::RolledBack)
        );
        assert_eq!(
            rolled_back(&[issue()], &lost).run(issue()),
            Err(Code::Halted)
        );
    }
    assert_eq!(rolled_back(&[], &[next()]).run(next()), Err(Code::Halted));
}

#[test]
fn no_number_of_other_counters_pushes_a_lost_sale_out_of_the_mark() {
    let others = (0..40).map(|name| next_of(&name.to_string(), Default::default()));
    let lost: Vec<Rule> = [issue()].into_iter().chain(others).collect();
    assert_eq!(
        rolled_back(&[issue()], &lost).run(issue()),
        Err(Code::Halted)
    );
}

#[test]
fn the_other_calls_of_the_cohort_go_on_and_an_advance_does_not_hide_the_rollback() {
    let mut browser = rolled_back(&[next()], &[next()]);
    let advance = rule(|view| ids().advance(view, &[], 50));
    assert_eq!(
        browser.commit(&[advance, next()]),
        [Ok(0), Err(Code::Halted)]
    );
    assert_eq!(browser.commit(&[resume(), next()]), [Ok(0), Ok(51)]);
}

#[test]
fn a_resume_outdates_the_mark_until_the_copy_is_put_back_again() {
    let mut browser = rolled_back(&[next()], &[next(), next(), next(), next()]);
    let copy = browser.store.records.clone();
    for _ in 0..3 {
        assert_eq!(browser.open(), Some(Cause::RolledBack));
        browser.run(resume()).unwrap();
        assert_eq!(browser.open(), None);
        assert_eq!(browser.run(issue()), Ok(1));
        browser.store.records = copy.clone();
    }
}

#[test]
fn a_rollback_to_a_halted_copy_shows_its_graver_cause() {
    let halt = rule(|view| halt::halt(view, "moving"));
    assert_eq!(
        rolled_back(&[halt], &[resume()]).open(),
        Some(Cause::RolledBack)
    );
}

#[test]
fn a_copy_of_an_earlier_format_is_a_rollback_too() {
    let mut browser = Browser::new(open(&load(1)).unwrap());
    let draw = next_of("new", Default::default());
    browser.run(draw.clone()).unwrap();
    browser.store.records = load(1);
    assert_eq!(browser.run(draw), Err(Code::Halted));
}

#[test]
fn lost_jobs_a_late_mark_and_another_id_prove_nothing() {
    let add = rule(|view| queue::add(view, &Spec::named("mail"), &[NewJob::default()]));
    let mut browser = rolled_back(&[issue()], &[add]);
    assert_eq!(browser.open(), None);

    browser.store.run_cohort(&[issue()]).unwrap();
    assert_eq!(browser.open(), None);

    (browser.store.records, browser.store.admission) = Default::default();
    let create = |view: &mut View| header::open(view, "another", false);
    browser.store.run(create).unwrap();
    assert_eq!((browser.open(), browser.run(issue())), (None, Ok(1)));
}
