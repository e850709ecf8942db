//! What chains ask of the store.

use counterfoil::engine::View;
use counterfoil::engine::chain::LinkQuery;
use counterfoil::engine::limits::{READ_ITEMS, SPANS_IN_SEGMENT};
use counterfoil::engine::series::{Issue, Series, When};
use counterfoil::engine::store::memory::Cost;

use super::support::*;
use crate::ledger::support::upload;

fn cost_of_an_issue(books: &mut Books) -> Cost {
    for order in ["first", "second"] {
        books.issue_with(with_ref(&["A"], order)).unwrap();
    }
    books.store.cost
}

#[test]
fn a_series_without_a_chain_costs_the_same_beside_one() {
    let costs = |books: &mut Books| {
        books.series = series_in("plain", None);
        let of_issue = cost_of_an_issue(books);
        books.void("plain-A-1", None).unwrap();
        let of_void = books.store.cost;
        books.documents();
        (of_issue, of_void, books.requests)
    };
    assert_eq!(costs(&mut Shop::after(3).books), costs(&mut Books::plain()));
}

#[test]
fn a_link_adds_one_read_and_one_write_to_an_issue_in_the_same_round() {
    let mut plain = Books::plain();
    plain.series = series_in("F", None);
    let Cost {
        requests,
        read_rounds,
    } = cost_of_an_issue(&mut plain);
    for length in [1, 500] {
        let chained = cost_of_an_issue(&mut Shop::after(length).books);
        assert_eq!(
            (chained.requests, chained.read_rounds),
            (requests + 2, read_rounds)
        );
    }
}

#[test]
fn chained_sales_that_share_a_commit_share_one_round() {
    let mut shop = Shop::after(1);
    let with_job = |_| Issue {
        enqueue: upload(),
        ..sale("A", "sale")
    };
    (0..3).for_each(|_| shop.books.fill((0..16).map(with_job)));
    assert_eq!(shop.books.store.cost.read_rounds, 1);
}

#[test]
fn verify_holds_a_few_links_at_a_time_and_costs_the_same_for_each() {
    let [short, long] = [250, 2_500].map(|length| {
        let mut shop = Shop::after(length);
        assert_eq!(shop.verify(), good(length as i64, 0, &[]));
        let total: usize = shop.reads.iter().map(|(requests, _)| requests).sum();
        assert!(total < length / 2, "{total} requests for {length}");
        shop.reads.into_iter().max().unwrap()
    });
    assert_eq!(short, long);
    assert_eq!(long.1, READ_ITEMS);
}

#[test]
fn a_page_of_documents_reads_its_links_together_though_another_series_lies_between() {
    for between in [0, 1, 7] {
        let mut shop = Shop::new();
        for _ in 0..100 {
            shop.use_series("G");
            shop.books.fill((0..between).map(|_| sale("A", "other")));
            shop.use_series("F");
            shop.sell("A", "sale").unwrap();
        }
        let (links, documents) = (shop.links(), shop.books.documents());
        assert_eq!(documents.len(), 100);
        for document in documents {
            let stub = document.links.issue.unwrap();
            assert_eq!(text(&stub.value), text(&links[stub.seq as usize - 1].value));
        }
        assert!(shop.books.requests < 20, "{} requests", shop.books.requests);
    }
}

#[test]
fn a_list_skips_the_links_below_from_seq() {
    let requests = |length: usize, reverse| {
        let mut shop = Shop::after(length);
        shop.books.fill((0..length).map(|_| sale("B", "sale")));
        let query = LinkQuery {
            from_seq: length as i64,
            limit: 10,
            reverse,
            ..LinkQuery::default()
        };
        assert_eq!(shop.page(query).unwrap().0.len(), 2);
        shop.books.requests
    };
    for reverse in [false, true] {
        assert_eq!(requests(50, reverse), requests(500, reverse));
    }
}

#[test]
fn verify_reads_the_log_of_pruned_documents_once_however_many_gaps_it_has() {
    let mut shop = Shop::new();
    let count = 2_000;
    for index in 1..=count {
        shop.sell("A", "sale").unwrap();
        let skip = move |series: &Series, view: &mut View| {
            series.advance(view, &key(&["A"]), 2 * index, &When::default(), None)
        };
        shop.books.run(skip).unwrap();
    }
    assert_eq!(shop.books.prune("2027-01-01"), count);
    shop.store().records_scanned = 0;
    assert_eq!(shop.verify(), good(0, count, &[]));
    let segments = 2 * count as usize / SPANS_IN_SEGMENT + 1;
    let beside_links = shop.store().records_scanned - count as usize;
    assert!(beside_links <= segments, "{beside_links} records");
}
