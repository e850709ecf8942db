//! Calls that between them read the records of the fixture of format 2.

use std::rc::Rc;

use counterfoil::engine::backup::Restore;
use counterfoil::engine::chain::*;
use counterfoil::engine::queue::{self, Spec, Step, Ticket};
use counterfoil::engine::series::*;
use counterfoil::engine::sessions::sign_out;
use counterfoil::engine::store::journal;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Error, Ruling, View, halt};

use crate::chains::support::{key, sale};
use crate::ledger::support::text;
use crate::queue::support::COMPLETE;
use crate::storage::questions::{Answer, Question, audit, claim, documents, fold, issue, jobs};
use crate::storage::sample_chains::{fiscal, receipts};
use crate::storage::sample_halts::{BACKING_UP, FILE_ID};
use crate::storage::sample_ledger;
use crate::support::store;

/// The first job of the batch that is running.
const TICKET: Ticket = Ticket { id: 1, token: 1 };

pub const LATER_QUESTIONS: &[(&str, Question)] = &[
    ("the journal's documents", |store| {
        documents(store, ledger())
    }),
    ("audit of the journal", |store| audit(store, ledger())),
    ("summary", |store| {
        unshown(fold(store, Summary::new(ledger(), Query::default())?))
    }),
    ("next in the journal", |store| {
        issue(store, ledger(), sample_ledger::sale("2025-12-03"))
    }),
    ("erase", |store| {
        run(store, |view| {
            ledger().erase(view, &text("FA/12/B/1"), "asked to")
        })
    }),
    ("seals", |store| {
        run(store, |view| ledger().sealed_through(view, &key(&["A"])))
    }),
    ("links", links),
    ("next link", |store| {
        issue(store, receipts(), sale("Köln", "tea"))
    }),
    ("repeat an append", repeat_append),
    ("photos", |store| {
        caught_up(store, |store| jobs(store, "photos", None))
    }),
    ("claim a photo", |store| {
        caught_up(store, |store| claim(store, "photos"))
    }),
    ("cancel a parent", |store| {
        run(store, |view| queue::cancel(view, &Spec::named("forms"), 3))
    }),
    ("events", |store| jobs(store, "events", None)),
    ("claim an event", |store| claim(store, "events")),
    ("repeat a step", repeat_step),
    ("complete in a batch", |store| {
        run(store, |view| {
            queue::settle(view, &Spec::named("events"), TICKET, &COMPLETE)
        })
    }),
    ("claim a timer", |store| claim(store, "timers")),
    ("schedules", |store| {
        run(store, |view| queue::schedules(view, &Spec::named("timers")))
    }),
    ("halts", |store| run(store, halt::history)),
    ("repeat a restore", |store| {
        run(store, |view| Restore::begin(view, FILE_ID))
    }),
    ("end a dead backup", |store| {
        run(store, |view| journal::recover(view, BACKING_UP))
    }),
    ("sign-out", |store| {
        run(store, |view| sign_out::has_happened_since(view, 0))
    }),
];

fn ledger() -> Rc<Series> {
    sample_ledger::books(store()).series
}

fn unshown<T>(result: Result<T, Error>) -> Answer {
    result.map(|_| String::new())
}

fn run<R: 'static>(
    store: &mut MemoryStore,
    call: impl Fn(&mut View) -> Ruling<R> + 'static,
) -> Answer {
    unshown(store.run(call))
}

/// The fixture has more photos to free than one call may move.
fn caught_up(store: &mut MemoryStore, question: Question) -> Answer {
    store.run(|view| queue::counts(view, &Spec::named("photos")))?;
    question(store)
}

fn links(store: &mut MemoryStore) -> Answer {
    let query = LinkQuery {
        limit: 10,
        ..LinkQuery::default()
    };
    unshown(fold(store, LinkListing::new(fiscal(), query)))
}

fn repeat_append(store: &mut MemoryStore) -> Answer {
    let append = Append {
        key: key(&["Köln"]),
        data: None,
        reference: Some("monday".into()),
        ..Append::default()
    };
    run(store, move |view| fiscal().append(view, &append))
}

fn repeat_step(store: &mut MemoryStore) -> Answer {
    match store.run(|view| queue::begin_step(view, &Spec::named("events"), TICKET, "sign"))? {
        Step::Finished(result) => unshown(result.read::<()>()),
        _ => Ok("to run".into()),
    }
}
