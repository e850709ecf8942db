//! What closings cost. `CLOSING_DOCUMENTS=250000` runs these tests at a shop's full size.

use std::rc::Rc;

use counterfoil::engine::limits::CHUNK_ITEMS;
use counterfoil::engine::time::Period;

use super::support::*;

fn many() -> usize {
    std::env::var("CLOSING_DOCUMENTS").map_or(25_000, |count| count.parse().unwrap())
}

/// The requests, the records scanned and the bytes written by the closing of a day of 250 sales. The
/// series has a counter for each day, so that no walk over counters goes unnoticed.
fn cost_of_a_day_among(count: usize) -> [usize; 3] {
    let mut shop = Shop::new();
    let daily = options(&["till"], Some(Period::Day), "{till}-{YYYY}{MM}{DD}-{n}");
    shop.books.series = Rc::new(Series::new("R".into(), daily, HOST).unwrap());
    shop.of = vec![shop.books.series.clone()];
    let first_day: jiff::civil::Date = "2026-03-01".parse().unwrap();
    let day_of = |index: usize| first_day - jiff::Span::new().days(((count - index) / 250) as i64);
    (shop.books).fill((1..=count).map(|index| sale("A", &day_of(index).to_string(), "1")));
    shop.close();
    // In a shop the old counters have long left the head, which is written whole.
    shop.books.store.spill_head();
    shop.sell(2, &[1; 250]);
    shop.books.void("A-20260301-1", None).unwrap();
    let before = shop.books.store.records.clone();
    assert_eq!(
        shop.close_through(2),
        "+250 -1 ?0 =249 [A-20260302-1..A-20260302-250/0]"
    );
    let written = (shop.books.store.records.iter())
        .filter(|(key, stored)| before.get(key).is_none_or(|old| old.bytes != stored.bytes));
    [
        shop.turns.iter().map(|turn| turn.requests).sum(),
        shop.turns.iter().map(|turn| turn.records_scanned).sum(),
        written.map(|(_, stored)| stored.bytes.len()).sum(),
    ]
}

#[test]
fn the_closing_of_a_day_costs_the_same_among_many_documents_as_among_few() {
    let (few, many) = (cost_of_a_day_among(2_500), cost_of_a_day_among(many()));
    println!("requests, records scanned, bytes written: {few:?} among few, {many:?} among many");
    assert_eq!((few[0], few[1]), (many[0], many[1]));
    assert!(many[1] <= 252 && many[2] <= few[2] + 64, "{few:?} {many:?}");
}

#[test]
fn a_closing_of_many_sales_runs_in_bounded_portions_while_selling_goes_on() {
    let (mut shop, mut sold) = (Shop::new(), many() * 2 / 5);
    shop.close();
    shop.sell(1, &vec![1; sold]);
    let report = shop.close_beside(Some(1), |shop, _| {
        shop.sell(1, &[1, 1]);
        sold += 2;
    });
    assert_eq!(
        report,
        format!("+{sold} -0 ?0 ={sold} [R-A-1..R-A-{sold}/0]")
    );
    println!("{sold} sales in {} transactions", shop.turns.len());
    for turn in &shop.turns {
        assert!(
            turn.records_scanned <= CHUNK_ITEMS && turn.requests <= 48,
            "{turn:?}"
        );
    }
}

#[test]
fn a_sale_costs_no_more_requests_once_closings_cover_its_series() {
    let requests = |is_covered: bool| {
        let mut shop = Shop::new();
        if is_covered {
            shop.close();
        }
        shop.sell(1, &[1]);
        shop.books.issue_with(sale("A", "2026-03-01", "1")).unwrap();
        shop.books.issue_with(sale("A", "2026-03-01", "1")).unwrap();
        shop.books.store.cost
    };
    assert_eq!(requests(true), requests(false));
}

#[test]
fn sales_at_more_tills_than_a_leg_lists_are_all_found() {
    let mut shop = Shop::new();
    shop.close();
    let till = |index: usize| match index % 2 {
        0 => "A".into(),
        _ => format!("T{}", index % 60),
    };
    for index in 0..2_400 {
        shop.books
            .issue_with(sale(&till(index), "2026-03-01", "1"))
            .unwrap();
    }
    assert_eq!(shop.close(), "+1200 -0 ?0 =1200 [R-A-1..R-A-1200/0]");
}
