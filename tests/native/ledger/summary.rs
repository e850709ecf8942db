//! Runs of consecutive numbers, as tax returns ask for them.

use counterfoil::engine::Key;
use counterfoil::engine::series::*;
use counterfoil::engine::store::kind;
use counterfoil::engine::time::Date;
use counterfoil::engine::time::calendar::Day;

use super::support::*;

#[test]
fn a_month_is_told_as_runs_with_their_ends_and_voids() {
    let mut books = Books::new(options(&["till"], None, "{till}/{n}"));
    for day in [
        "03-31", "04-01", "04-02", "04-02", "03-30", "04-30", "05-01",
    ] {
        books.issue_on(&["A"], &format!("2026-{day}")).unwrap();
    }
    books.fill((0..600).map(|_| Issue {
        key: key(&["B"]),
        date: date("2026-04-09"),
        ..Issue::default()
    }));
    for which in ["A/1", "A/3", "B/1", "B/600"] {
        books.void(which, None).unwrap();
    }
    let runs = books.summary("2026-04-01", "2026-04-30").runs;
    let told: Vec<_> = runs
        .iter()
        .map(|run| {
            (
                &*run.first_text,
                &*run.last_text,
                run.from,
                run.to,
                run.voided,
            )
        })
        .collect();
    assert_eq!(
        told,
        [
            ("A/2", "A/4", 2, 4, 1),
            ("A/6", "A/6", 6, 6, 0),
            ("B/1", "B/600", 1, 600, 2)
        ]
    );
}

#[test]
fn a_key_in_another_spelling_finds_its_documents() {
    let mut books = Books::new(options(&["shop", "till"], None, "{shop}-{till:2}-{n}"));
    for values in [["North", "1"], ["North", "1"], ["a-b", "cc"]] {
        books.issue(&values).unwrap();
    }
    let query = |values: &[&str], after| Query {
        filter: Filter {
            key: key(values),
            label: None,
        },
        limit: 1,
        after,
        ..Query::default()
    };
    for values in [&["north"][..], &["NORTH", "01"]] {
        let (first, next) = books.page(query(values, None)).unwrap();
        let (second, _) = books.page(query(values, next)).unwrap();
        assert_eq!(
            [&*first[0].text, &*second[0].text],
            ["North-01-1", "North-01-2"]
        );
    }
    assert_eq!(books.page(query(&["a", "b-cc"], None)).unwrap().0, []);
    let which = Locator::Parts {
        key: key(&["north", "01"]),
        label: None,
        number: 2,
    };
    let found = books.run(move |series, view| series.find(view, &which));
    assert_eq!(found.unwrap().unwrap().document.text, "North-01-2");
}

#[test]
fn a_document_that_cannot_be_read_is_not_passed_over() {
    let mut books = Books::plain();
    books.numbers(3);
    let lost = Key::new(kind::DOCUMENT).text("invoices").text("").number(3);
    books.store.unreadable.insert(lost);
    assert_eq!(
        books
            .summary("2026-01-01", "2026-01-01")
            .unreadable
            .unwrap()
            .number,
        3
    );
}

#[test]
fn one_day_costs_about_the_same_among_many_more_documents() {
    let many = if std::env::var_os("SOAK").is_some() {
        250_000
    } else {
        25_000
    };
    let requests = [2_500, many].map(|count: i32| {
        let (mut books, first) = (Books::plain(), Day::new(2020, 1, 1).unwrap());
        let dated = |index| Some(Date::Day(first.plus(index / 250)));
        books
            .import((0..count).map(|index| Row {
                date: dated(index),
                ..row(&(index + 1).to_string())
            }))
            .unwrap();
        let day = first.plus(count / 500).to_string();
        let run = books.summary(&day, &day).runs.remove(0);
        assert_eq!(
            (run.from, run.to),
            (i64::from(count / 2) + 1, i64::from(count / 2) + 250)
        );
        books.requests
    });
    println!("{requests:?} requests among 2500 and {many} documents");
    assert!(requests[1] <= requests[0] + 16, "{requests:?}");
}
