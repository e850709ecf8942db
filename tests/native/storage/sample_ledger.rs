//! Every record and addition that extras, date guards, seals and corrections write.

use counterfoil::engine::queue::{Delay, Spec};
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error};

use super::sample::{text_of, value};
use crate::ledger::support::*;

pub fn books(store: MemoryStore) -> Books {
    let options = SeriesOptions {
        extras: names(&["kind"]),
        day_starts_at: Some("04:00".into()),
        max_days_ahead: Some(30),
        chronological: true,
        ..options(&["till"], None, "{kind}/{M}/{till}/{n}")
    };
    Books {
        store,
        series: Series::new("journal".into(), options, HOST).unwrap().into(),
        requests: 0,
    }
}

pub fn sale(day: &str) -> Issue {
    Issue {
        key: key(&["A"]),
        date: date(day),
        extras: extras(&[("kind", "FA")]),
        data: value("tea"),
        ..Issue::default()
    }
}

pub fn add_to(target: &mut MemoryStore) -> Result<(), Error> {
    let mut books = books(std::mem::replace(target, store()));
    let job = || {
        Some(Enqueue {
            queue: Spec::named("books"),
            priority: 0,
            delay: Delay::None,
            group: None,
        })
    };
    for day in ["2025-12-01", "2025-12-02"] {
        books.issue_with(sale(day))?;
    }
    books.issue_with(Issue {
        is_date_confirmed: true,
        ..sale("2035-01-01")
    })?;
    books.amend("FA/12/A/1", "coffee", job())?;
    books.erase("FA/12/A/2")?;
    books.void("FA/1/A/3", None)?;
    books.misdate("FA/1/A/3", job())?;
    books.issue_with(Issue {
        key: key(&["B"]),
        ..sale("2025-12-03")
    })?;
    books.seal(&[], "2025-12-02")?;
    books.seal(&["B"], "2025-12-03")?;
    books.unseal(&["A"], "2025-12-02")?;
    *target = books.store;
    Ok(())
}

/// For a store that holds the sample, whichever release wrote it.
pub fn assert_held_by(store: MemoryStore) {
    let mut books = books(store);
    let mut find = |which: &'static str| {
        books
            .run(|series, view| series.find(view, &text(which)))
            .unwrap()
            .unwrap()
    };
    let (amended, erased, misdated) = (find("FA/12/A/1"), find("FA/12/A/2"), find("FA/1/A/3"));
    assert_eq!(
        (
            text_of(&amended.data),
            amended.document.corrections.amendments
        ),
        (Some("coffee"), 1)
    );
    assert_eq!(
        (
            text_of(&erased.data),
            &*erased.document.corrections.erased.unwrap().reason
        ),
        (None, "asked to")
    );
    assert!(misdated.document.is_misdated());
    assert_fails(books.erase("FA/12/A/1"), Code::Conflict, "unfinished job 1");
    assert_fails(books.erase("FA/1/A/3"), Code::Conflict, "unfinished job 2");
    let sealed = ["A", "B", "C"].map(|till| books.sealed_through(&[till]).unwrap());
    assert_eq!(sealed, ["2025-12-01", "2025-12-03", "2025-12-02"]);
    assert_eq!(books.audit()[0].reopened[0].reason, "late receipt");
    assert_fails(
        books.issue_with(sale("2026-01-03")),
        Code::DateSuspect,
        "after 2025-12-03",
    );
    let next = books
        .issue_with(sale("2025-12-03T03:00Z"))
        .unwrap()
        .found
        .document;
    assert_eq!((&*next.text, &*next.date), ("FA/12/A/4", "2025-12-02"));
}
