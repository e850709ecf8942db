//! Listing by date among documents whose dates are out of order.

use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;
use proptest::collection::vec;
use proptest::prelude::*;

use super::support::*;

fn day(days: i32) -> Day {
    Day::new(2024, 1, 1).unwrap().plus(days)
}

fn on(days: i32) -> Issue {
    Issue {
        date: Some(Date::Day(day(days))),
        ..Issue::default()
    }
}

/// The numbers of all pages.
fn list(books: &mut Books, days: i32, limit: usize, reverse: bool) -> Vec<i64> {
    let mut query = Query {
        from: on(days).date,
        to: on(days).date,
        limit,
        reverse,
        ..Query::default()
    };
    let mut numbers = Vec::new();
    loop {
        let (page, next) = books.page(query.clone()).unwrap();
        numbers.extend(page.iter().map(|document| document.number));
        query.after = next;
        if query.after.is_none() {
            numbers.sort();
            return numbers;
        }
    }
}

#[test]
fn a_document_dated_before_all_others_leaves_a_days_list_about_as_cheap() {
    for stored in [25_000, 250_000] {
        let mut books = Books::plain();
        books.fill((0..stored).map(|index| on(index / 250)));
        let middle = stored / 500;
        let requests = |books: &mut Books, days: i32| {
            [false, true].map(|reverse| {
                let first = i64::from(days) * 250 + 1;
                assert_eq!(
                    list(books, days, 1_000, reverse),
                    Vec::from_iter(first..first + 250)
                );
                books.requests
            })
        };
        let before = requests(&mut books, middle);
        books.issue_with(on(-1)).unwrap();
        // In reverse each row is a request, and up to two more chunks are read.
        let is_cheap =
            |after: [usize; 2]| after[0] <= before[0] + 10 && after[1] <= before[1] + 600;
        let after = requests(&mut books, middle);
        assert!(is_cheap(after), "{before:?} became {after:?}");
        assert_eq!(list(&mut books, -1, 1_000, false), [i64::from(stored) + 1]);

        // The store does not say which document is out of order, so another handle looks once.
        books.redefine(SeriesOptions::default());
        assert_eq!(list(&mut books, 3, 1_000, false).len(), 250);
        assert!(books.requests <= stored as usize / 60, "{}", books.requests);
        let after = requests(&mut books, middle);
        assert!(is_cheap(after), "{before:?} became {after:?}");
    }
}

#[test]
fn an_issue_that_rolls_back_teaches_its_handle_nothing() {
    let mut books = Books::plain();
    let (own, calls) = (books.series.clone(), (0..300).chain([-1]).map(on));
    let issue = |call: Issue| {
        let series = own.clone();
        rule(move |view| series.issue(view, &call))
    };
    drop(books.store.decide(&calls.map(issue).collect::<Vec<_>>()));
    books.redefine(SeriesOptions::default());
    books.fill((0..300).map(|index| on(if index == 200 { 0 } else { index })));
    books.series = own;
    assert_eq!(list(&mut books, 0, 10, false), [1, 201]);
}

proptest! {
    #![proptest_config(seeded(20))]

    /// The other handle shares no memory with the one that lists, like another tab or release.
    #[test]
    fn a_list_by_date_misses_nothing_whatever_any_handle_wrote_since_the_last(
        calls in vec((0..20, 0..1_000i32, any::<bool>()), 50),
    ) {
        let mut books = Books::plain();
        let (own, other) = (books.series.clone(), Books::plain().series);
        let (mut today, mut last) = (0, 0);
        for (call, any, flag) in calls {
            books.series = if flag { own.clone() } else { other.clone() };
            let past = any % (today + 1);
            match call {
                0..=5 => {
                    books.fill((0..80).map(|index| on(today + index / 20)));
                    (today, last) = (today + 4, last + 80);
                }
                6..=8 => last = books.issue_with(on(past)).unwrap().found.document.number,
                9 | 10 => {
                    last += 50;
                    books.advance(last);
                }
                11 => {
                    let number = last - i64::from(any) % (last + 1);
                    drop(books.import([Row { date: on(past).date, ..row(&number.to_string()) }]));
                }
                12 => drop(books.prune(&day(past / 4).to_string())),
                _ => {
                    books.series = own.clone();
                    let all = books.documents();
                    for days in [past, past / 2, past / 3] {
                        let date = day(days).to_string();
                        let dated = all.iter().filter(|document| document.date == date);
                        let expected: Vec<_> = dated.map(|document| document.number).collect();
                        prop_assert_eq!(list(&mut books, days, 5 + any as usize % 40, flag), expected);
                    }
                }
            }
        }
    }
}

#[test]
fn a_document_imported_into_a_hole_that_a_list_has_passed_is_listed() {
    let mut books = Books::plain();
    books.fill((0..100).map(on));
    books.advance(110);
    books.fill((100..200).chain([-1]).map(on));
    let own = books.series.clone();
    for is_own in [true, false] {
        if !is_own {
            books.redefine(SeriesOptions::default());
        }
        assert_eq!(list(&mut books, 5, 10, false), [6]);
    }
    let imported = Row {
        date: on(5).date,
        ..row("105")
    };
    books.import([imported]).unwrap();
    assert_eq!(list(&mut books, 5, 10, false), [6, 105]);
    books.series = own;
    assert_eq!(list(&mut books, 5, 10, false), [6, 105]);
}
