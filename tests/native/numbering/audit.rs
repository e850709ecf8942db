//! Auditing and pruning.

use std::collections::BTreeMap;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::series::*;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::time::Date;
use proptest::collection::vec;
use proptest::prelude::*;

use super::support::*;

const CHUNK: i64 = CHUNK_ITEMS as i64;

fn filled(count: usize) -> Books {
    let mut books = Books::plain();
    books.fill(std::iter::repeat_n(Issue::default(), count));
    books
}

#[test]
fn a_deleted_document_is_missing_wherever_it_stood() {
    let mut books = filled(600);
    // The first chunk ends just before the second gap.
    [1, CHUNK + 2, CHUNK + 3, CHUNK + 4, 600]
        .into_iter()
        .for_each(|number| books.lose(number));
    assert_eq!(
        books.gaps(),
        [
            (1, 1, "missing"),
            (CHUNK + 2, CHUNK + 4, "missing"),
            (600, 600, "missing")
        ]
    );
    assert_eq!(books.audit()[0].issued, 595);
}

#[test]
fn advance_never_moves_back_and_shows_its_reason() {
    let mut books = filled(2);
    books.advance(1);
    books.advance(9);
    assert_eq!(books.numbers(1), [10]);
    assert_eq!(
        books.audit()[0].gaps,
        [Gap {
            from: 3,
            to: 9,
            cause: "advanced",
            reason: Some("paper book".into())
        }]
    );
}

#[test]
fn prune_stops_at_the_first_late_document_and_hides_no_loss() {
    let mut books = Books::plain();
    for day in [
        "2025-01-01",
        "2025-01-02",
        "2025-01-03",
        "2025-06-01",
        "2025-01-04",
    ] {
        books.issue_on(&[], day).unwrap();
    }
    books.void("1", None).unwrap();
    books.lose(2);
    assert_eq!(books.prune("2025-06-01"), 2);
    assert_eq!(
        books.gaps(),
        [(1, 1, "pruned"), (2, 2, "missing"), (3, 3, "pruned")]
    );
    assert_eq!(
        (books.texts(), books.audit()[0].voided),
        (names(&["4", "5"]), 0)
    );
}

#[test]
fn writes_between_the_chunks_of_an_audit_make_nothing_missing() {
    let mut books = filled(1_000);
    let mut pruner = Some(books.pruner("2027-01-01"));
    let (auditor, series) = (
        Auditor::new(books.series.clone(), books.lines()),
        books.series.clone(),
    );
    let interfere = |store: &mut MemoryStore| {
        if let Some(pruner) = pruner.take() {
            run_fold(store, pruner, |_| {}).unwrap();
        }
        let series = series.clone();
        store
            .run(move |view| series.issue(view, &Issue::default()))
            .unwrap();
    };
    let audit = run_fold(&mut books.store, auditor, interfere)
        .unwrap()
        .0
        .found
        .remove(0);
    assert_eq!((audit.last, audit.issued), (1_000, CHUNK));
    assert_eq!(
        audit.gaps,
        [Gap {
            from: CHUNK + 1,
            to: 1_000,
            cause: "pruned",
            reason: None
        }]
    );
}

#[test]
fn two_prunes_at_once_count_each_document_once() {
    let mut books = filled(300);
    let (first, mut second) = (books.pruner("2027-01-01"), Some(books.pruner("2027-01-01")));
    let mut pruned = 0;
    let race = |store: &mut MemoryStore| {
        pruned += second.take().map_or(0, |second| {
            run_fold(store, second, |_| {}).unwrap().0.pruned
        })
    };
    assert_eq!(run_fold(&mut books.store, first, race).unwrap().0.pruned, 0);
    assert_eq!((pruned, books.gaps()), (300, vec![(1, 300, "pruned")]));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_number_is_accounted_for_once_after_any_calls(
        ranges: bool,
        calls in vec((0..12, 1..120i64, 0..6i64), 60),
    ) {
        let mut books = Books::new(SeriesOptions { ranges, start: Some(5), ..SeriesOptions::default() });
        // Every number that ever had a document, and whether it was then lost.
        let mut used = BTreeMap::new();
        for (call, number, size) in calls {
            let new = match call {
                0..=4 => books.issue(&[]).ok().map(|document| document.number),
                5 => (books.import([row(&number.to_string())]).ok() == Some(1)).then_some(number),
                _ => None,
            };
            if let Some(number) = new {
                let earlier = used.insert(number, false);
                prop_assert!(earlier.is_none() || call == 5 && earlier == Some(true), "{number} again");
            }
            let expires = (size % 2 == 0).then_some(Date::Instant(books.store.now_ms + 5));
            let range = Range { from: number, to: number + size, expires };
            match call {
                6 => books.advance(number / 2),
                7 => drop(books.prune("2027-01-01")),
                8 => if let Some(document) = books.documents().pop() {
                    books.lose(document.number);
                    used.insert(document.number, true);
                },
                9.. => drop(books.run(move |series, view| series.grant(view, &[], range, &When::default()))),
                _ => {}
            }
            books.store.now_ms += 1;
        }
        let mut causes: BTreeMap<i64, &str> = books.documents().iter().map(|document| (document.number, "stored")).collect();
        for (from, to, cause) in books.gaps() {
            prop_assert!((from..=to).all(|number| causes.insert(number, cause).is_none()));
        }
        prop_assert!(causes.keys().zip(causes.keys().skip(1)).all(|(a, b)| a + 1 == *b));
        prop_assert!(used.keys().all(|number| causes.contains_key(number)));
        for (number, cause) in causes {
            let expected = match cause {
                "missing" => Some(&true),
                "stored" | "pruned" => Some(&false),
                _ => None,
            };
            prop_assert_eq!(used.get(&number), expected, "{} is {}", number, cause);
        }
    }
}
