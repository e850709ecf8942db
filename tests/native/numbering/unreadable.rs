//! Documents whose file the browser has lost, or whose bytes are damaged.

use counterfoil::engine::series::*;
use counterfoil::engine::store::cohort::rule;
use counterfoil::engine::store::kind;
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::{Code, Key};

use super::support::*;

fn day(number: i64) -> Option<Date> {
    Some(Date::Day(
        Day::new(2025, 1, 1).unwrap().plus((number - 1) as i32 / 10),
    ))
}

/// Ten documents a day, from the start of 2025.
fn books_without(count: i64, unreadable: impl IntoIterator<Item = i64>) -> Books {
    let mut books = Books::plain();
    books.fill((1..=count).map(|number| Issue {
        date: day(number),
        reference: Some(number.to_string()),
        ..Issue::default()
    }));
    let stem = Key::new(kind::DOCUMENT).text("invoices").text("");
    let keys = unreadable
        .into_iter()
        .map(|number| stem.clone().number(number));
    books.store.unreadable.extend(keys);
    books
}

fn numbers(addresses: &[Address]) -> Vec<i64> {
    addresses.iter().map(|address| address.number).collect()
}

/// The numbers of each page's documents, and of those that it names as unreadable.
fn pages(books: &mut Books, mut query: Query) -> Vec<(Vec<i64>, Vec<i64>)> {
    let mut pages = Vec::new();
    loop {
        let listing = Listing::new(books.series.clone(), query.clone()).unwrap();
        let mut listing = books.fold(listing).unwrap();
        let unreadable = numbers(&listing.unreadable());
        let (items, next) = listing.take_page();
        pages.push((
            items.iter().map(|found| found.document.number).collect(),
            unreadable,
        ));
        query.after = next;
        if query.after.is_none() {
            return pages;
        }
    }
}

#[test]
fn a_list_fills_its_pages_and_names_each_unreadable_document_on_one_of_them() {
    let mut books = books_without(8, [2, 4, 5, 8]);
    let query = |reverse| Query {
        limit: 2,
        reverse,
        ..Query::default()
    };
    assert_eq!(
        pages(&mut books, query(false)),
        [(vec![1, 3], vec![2]), (vec![6, 7], vec![4, 5, 8])]
    );
    assert_eq!(
        pages(&mut books, query(true)),
        [(vec![7, 6], vec![8]), (vec![3, 1], vec![5, 4, 2])]
    );
}

#[test]
fn a_search_by_date_misses_no_document_of_that_day_however_many_are_unreadable() {
    for step in [1, 2, 7] {
        for reverse in [false, true] {
            let mut books = books_without(1_000, (200..800).step_by(step));
            let query = Query {
                from: day(501),
                to: day(501),
                limit: 40,
                reverse,
                ..Query::default()
            };
            let (mut listed, mut named) = (Vec::new(), Vec::new());
            for (numbers, unreadable) in pages(&mut books, query) {
                listed.extend(numbers);
                named.extend(
                    unreadable
                        .into_iter()
                        .filter(|number| (501..=510).contains(number)),
                );
            }
            listed.append(&mut named);
            listed.sort();
            assert_eq!(listed, Vec::from_iter(501..=510), "{step} {reverse}");
        }
    }
}

#[test]
fn an_audit_calls_an_unreadable_document_missing_and_says_why() {
    let mut books = books_without(4, [2]);
    books.lose(3);
    let audit = books.audit().remove(0);
    assert_eq!((audit.last, audit.issued), (4, 2));
    assert_eq!(books.gaps(), [(2, 2, "missing"), (3, 3, "missing")]);
    assert!(
        audit.gaps[0]
            .reason
            .as_ref()
            .unwrap()
            .contains("no longer read")
    );
    assert_eq!(audit.gaps[1].reason, None);
}

#[test]
fn prune_keeps_and_names_unreadable_documents_and_drops_those_behind_them() {
    let mut books = books_without(700, 2..=600);
    let pruner = books.pruner("2025-03-07");
    let pruner = books.fold(pruner).unwrap();
    assert_eq!(
        (pruner.pruned, numbers(&pruner.unreadable)),
        (51, Vec::from_iter(2..=600))
    );
    assert_eq!(
        books.gaps(),
        [(1, 1, "pruned"), (2, 600, "missing"), (601, 650, "pruned")]
    );
}

#[test]
fn an_unreadable_document_keeps_its_number_and_its_ref() {
    let mut books = books_without(2, [2]);
    assert_fails(books.void("2", None), Code::Corrupt, "[nd, invoices, , 2]");
    assert_fails(
        books.issue_with(with_ref(&[], "2")),
        Code::Corrupt,
        "[nd, invoices, , 2]",
    );
    assert_fails(
        books.import([row("2")]),
        Code::Corrupt,
        "[nd, invoices, , 2]",
    );
    assert_eq!(books.numbers(1), [3]);
}

#[test]
fn finding_an_unreadable_document_fails_no_other_call_of_its_cohort() {
    let mut books = books_without(2, [2]);
    let finds = ["2", "1"].map(|text| {
        let series = books.series.clone();
        rule(move |view| series.find(view, &Locator::Text(text.into())))
    });
    let results = books.store.run_cohort(&finds).unwrap();
    let codes: Vec<_> = results
        .iter()
        .map(|result| result.as_ref().err().map(|error| error.code))
        .collect();
    assert_eq!(codes, [Some(Code::Corrupt), None]);
}

#[test]
fn a_list_and_an_audit_pass_over_a_damaged_document_and_a_damaged_void() {
    let mut books = books_without(300, []);
    books.void("152", None).unwrap();
    for (kind, number) in [(kind::DOCUMENT, 151), (kind::VOID, 152)] {
        let key = Key::new(kind).text("invoices").text("").number(number);
        books.store.records.get_mut(&key).unwrap().bytes[0] ^= 1;
    }
    let query = Query {
        from: day(151),
        to: day(151),
        limit: 40,
        ..Query::default()
    };
    assert_eq!(
        pages(&mut books, query),
        [(Vec::from_iter(153..=160), vec![151, 152])]
    );
    assert_eq!(books.gaps(), [(151, 152, "missing")]);
}
