use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::time::calendar::Day;
use counterfoil::engine::time::{Date, Period};
use proptest::collection::vec;
use proptest::option::of;
use proptest::prelude::*;
use proptest::sample::select;

use super::support::*;

#[test]
fn a_cursor_that_no_page_gave_is_refused() {
    let mut books = Books::new(options(&["type"], None, ""));
    books.fill(std::iter::repeat_n(
        Issue {
            key: key(&["A"]),
            ..Issue::default()
        },
        2,
    ));
    let query = Query {
        limit: 1,
        ..Query::default()
    };
    let next = books.page(query.clone()).unwrap().1.unwrap();
    for after in ["", "zz", "0", &next[..next.len() - 2], &format!("{next}00")] {
        assert_fails(
            books.page(Query {
                after: Some(after.into()),
                ..query.clone()
            }),
            Code::InvalidArgument,
            "after",
        );
    }
    let filter = Filter {
        key: key(&["B"]),
        label: None,
    };
    assert_fails(
        books.page(Query {
            after: Some(next),
            filter,
            ..query
        }),
        Code::InvalidArgument,
        "after",
    );
}

#[test]
fn keys_come_in_the_order_of_indexeddb() {
    let mut books = Books::new(options(&["till"], None, ""));
    for till in ["！", "😀", "é", "10", "9", "\u{e000}"] {
        books.issue(&[till]).unwrap();
    }
    assert_eq!(
        books.texts(),
        ["9-1", "10-1", "é-1", "😀-1", "\u{e000}-1", "！-1"]
    );
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn pages_hold_what_a_filter_over_all_documents_holds(
        period in of(select(&[Period::Year, Period::Month][..])),
        most_lag in select(&[1, 4, 60][..]),
        documents in vec((0..2i32, 0..60i32), 0..700),
        queries in vec((of(0..3i32), of(0..110), of(0..110), of(0..110), 1..150usize, any::<bool>()), 12),
    ) {
        let day = |days: i32| Day::new(2025, 12, 1).unwrap().plus(days);
        let dated = |days: Option<i32>| days.map(|days| Date::Day(day(days)));
        let mut books = Books::new(options(&["till"], period, ""));
        books.fill(documents.iter().zip(0..).map(|((till, lag), index)| Issue {
            key: key(&[&till.to_string()]),
            date: dated(Some(index / 7 - lag % most_lag)),
            ..Issue::default()
        }));
        for document in books.documents().iter().step_by(9) {
            books.void(&document.text, None).unwrap();
        }
        let all = books.documents();
        prop_assert_eq!(all.iter().filter(|document| document.voided.is_some()).count(), documents.len().div_ceil(9));
        for (till, in_period, from, to, limit, reverse) in queries {
            let label = period.and(in_period).map(|days| books.series.label_of(day(days)));
            let filter = Filter { key: till.map_or(vec![], |till: i32| key(&[&till.to_string()])), label };
            let mut expected = all.clone();
            expected.retain(|document| {
                filter.key.iter().all(|till| document.key[0].1 == *till)
                    && (filter.label.is_none() || filter.label == document.period)
                    && from.is_none_or(|from| document.date >= day(from).to_string())
                    && to.is_none_or(|to| document.date <= day(to).to_string())
            });
            if reverse {
                expected.reverse();
            }
            let mut query = Query { filter, from: dated(from), to: dated(to), limit, after: None, reverse };
            loop {
                let (items, next) = books.page(query.clone()).unwrap();
                prop_assert_eq!(items, expected.drain(..limit.min(expected.len())).collect::<Vec<_>>());
                prop_assert_eq!(next.is_none(), expected.is_empty());
                query.after = next;
                if expected.is_empty() {
                    break;
                }
            }
        }
    }
}
