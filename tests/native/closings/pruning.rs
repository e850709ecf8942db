//! `prune` keeps what closings have yet to cover.

use counterfoil::engine::store::kind;

use super::support::*;

const LATER: &str = "2026-04-01";

#[test]
fn prune_keeps_a_document_until_its_issue_void_and_amendment_are_covered() {
    let mut shop = Shop::new();
    shop.sell(1, &[7]);
    assert_eq!(shop.books.prune(LATER), 1);
    shop.sell(1, &[1, 10, 100]);
    shop.books.issue_with(sale("B", "2026-03-01", "5")).unwrap();
    assert_eq!(shop.close(), "+3 -0 ?0 =111 [R-A-2..R-A-4/0]");
    shop.amend(3, "20");
    assert_eq!(shop.books.prune(LATER), 1);
    assert_eq!(shop.close(), "+0 -0 ?0 =10 []");
    shop.void(4);
    shop.sell(5, &[1000]);
    assert_eq!(shop.books.prune(LATER), 1);
    assert_eq!(shop.close_through(4), "+0 -1 ?0 =-100 []");
    assert_eq!(shop.books.prune(LATER), 1);
    assert_eq!(shop.books.texts(), ["R-A-5", "R-B-1"]);
    assert!(!(shop.books.store.records.keys()).any(|key| key.is_of_kind(kind::OLD_DATA)));
    assert_eq!(shop.close(), "+1 -0 ?0 =1000 [R-A-5..R-A-5/0]");
}

#[test]
fn prune_waits_for_every_closing_series() {
    let mut shop = Shop::new();
    shop.close();
    shop.reports = series_in("Month", None);
    shop.sell(1, &[1]);
    shop.close();
    assert_eq!(shop.books.prune(LATER), 0);
    shop.reports = series_in("Z", None);
    shop.close();
    assert_eq!(shop.books.prune(LATER), 1);
}

#[test]
fn a_void_between_the_scan_of_prune_and_its_write_keeps_the_document() {
    let mut shop = Shop::new();
    shop.sell(1, &[1]);
    shop.close();
    let (pruner, series) = (shop.books.pruner(LATER), shop.books.series.clone());
    let (pruner, _) = run_fold(&mut shop.books.store, pruner, |store| {
        let series = series.clone();
        store
            .run(move |view| series.void(view, &text("R-A-1"), "late", None))
            .unwrap();
    })
    .unwrap();
    assert_eq!((pruner.pruned, &*shop.close()), (0, "+0 -1 ?0 =-1 []"));
}

#[test]
fn a_first_closing_does_not_count_a_sale_whose_void_was_pruned_meanwhile() {
    let mut shop = Shop::new();
    shop.sell(1, &[1]);
    let report = shop.close_beside(None, |shop, turns| {
        if turns == 3 {
            shop.void(1);
            assert_eq!(shop.books.prune(LATER), 1);
        }
    });
    assert_eq!(report, NOTHING);
}

#[test]
fn a_first_closing_that_failed_does_not_bind_prune() {
    let mut shop = Shop::new();
    shop.books
        .issue_with(sale("A", "2026-03-01", "no amount"))
        .unwrap();
    shop.run(shop.call("A", None)).unwrap_err();
    assert_eq!(shop.books.prune(LATER), 1);
}
