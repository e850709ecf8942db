//! What calls cost in IndexedDB requests and in rounds of reading.

use std::rc::Rc;

use counterfoil::engine::limits::{CHUNK_ITEMS, READ_ITEMS};
use counterfoil::engine::sequence::*;
use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::store::memory::Cost;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};

use super::support::*;

fn one_round(requests: usize) -> Cost {
    Cost {
        requests,
        read_rounds: 1,
    }
}

#[test]
fn any_number_of_next_calls_costs_two_requests() {
    let (mut store, sequence) = (
        store(),
        Rc::new(Sequence::new("ids".into(), SequenceOptions::default()).unwrap()),
    );
    let next = rule(move |view| sequence.next(view, &[]));
    // The first call also stores the definition.
    store.run_cohort(std::slice::from_ref(&next)).unwrap();
    for count in [1, 64] {
        store.run_cohort(&vec![next.clone(); count]).unwrap();
        assert_eq!(store.cost, one_round(2), "{count} calls");
    }
}

#[test]
fn calls_cost_the_same_with_100_000_documents_stored() {
    let day = |number: i32| Some(Date::Day(Day::new(2026, 1, 1).unwrap().plus(number / 300)));
    for stored in [200, 100_000] {
        let mut books = Books::new(options(&["type"], Some(Period::Year), "{YYYY}-{type}-{n}"));
        let call = Issue {
            key: key(&["A"]),
            date: day(stored),
            ..Issue::default()
        };
        books.fill((0..stored).map(|number| Issue {
            date: day(number),
            ..call.clone()
        }));

        books.issue_with(call.clone()).unwrap();
        books.issue_with(call.clone()).unwrap();
        assert_eq!(books.store.cost, one_round(3));
        books.fill(std::iter::repeat_n(call.clone(), 16));
        assert_eq!(books.store.cost, one_round(18));
        books
            .issue_with(Issue {
                reference: Some("order".into()),
                ..call
            })
            .unwrap();
        assert_eq!(books.store.cost, one_round(5));
        assert_eq!(books.find("2026-a-150").unwrap().number, 150);
        assert_eq!(books.store.cost.requests, 5);
        let page = Query {
            limit: 100,
            ..Query::default()
        };
        assert_eq!(
            (books.page(page.clone()).unwrap().0.len(), books.requests),
            (100, 5)
        );

        let last_day = books
            .page(Query {
                from: day(stored),
                ..page
            })
            .unwrap()
            .0;
        assert_eq!(last_day[0].number, i64::from(stored / 300 * 300 + 1));
        assert!(
            books.requests < 50,
            "{} requests to find a day",
            books.requests
        );
        let chunks = (stored as usize + 19).div_ceil(CHUNK_ITEMS);
        // Two requests for each read, of which the first two are short.
        let reading = 2 * ((stored as usize + 19).div_ceil(READ_ITEMS) + 2);
        assert_eq!(books.audit()[0].issued, i64::from(stored) + 19);
        assert!(
            books.requests <= reading + 4 * chunks,
            "{} requests to audit",
            books.requests
        );
        assert_eq!(books.prune("2027-01-01"), i64::from(stored) + 19);
        // With every date given, the clock guard reads the counters, the last document and its void.
        let guarding = 8;
        assert!(
            books.requests <= reading + 10 * chunks + 2 + guarding,
            "{} requests to prune",
            books.requests
        );
    }
}

#[test]
fn an_audit_costs_in_step_with_its_separate_gaps() {
    let requests = [2_000, 20_000].map(|count| {
        let mut books = Books::plain();
        let even = (1..=count).map(|index| row(&(2 * index).to_string()));
        books.import(even).unwrap();
        // A hole that the log does not explain must not have it read again either.
        (100..count)
            .step_by(100)
            .for_each(|index| books.lose(2 * index));
        let gaps = books.gaps();
        let imported = gaps.iter().filter(|gap| gap.2 == "imported").count() as i64;
        assert_eq!(
            (imported, gaps.len() as i64 - imported),
            (count, count / 100 - 1)
        );
        books.requests
    });
    assert!(requests[0] < 200 && requests[1] < 2_000, "{requests:?}");
}
