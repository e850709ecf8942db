//! Chains beside the rest of a ledger: erasures, amendments, misdated voids, extras and seals.

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::store::kind;

use super::support::*;
use crate::ledger::support::upload;

#[test]
fn an_erased_document_keeps_its_links_which_count_as_unchecked() {
    let mut shop = Shop::after(3);
    let links = shop.books.void("F-A-2", None).unwrap().links;
    shop.books.series = series_in("F", None);
    let erased = shop.books.erase("F-A-2").unwrap().document;
    assert_eq!(erased.links, links);
    assert_eq!(
        text(&erased.links.issue.unwrap().value),
        text(&shop.links()[1].value)
    );
    let mut records = shop.store().records.values();
    assert!(!records.any(|stored| text(&stored.value).contains("sale 2")));
    assert_eq!(shop.verify(), good(2, 2, &[]));

    shop.store().records.remove(&record_key(kind::DOCUMENT, 2));
    assert_eq!(shop.verify().first_bad, Some(2));
}

#[test]
fn only_a_document_from_before_the_chain_can_be_amended() {
    let mut shop = Shop::new();
    shop.books.import([row("F-A-1")]).unwrap();
    shop.sell("A", "sale").unwrap();
    let linked = shop.books.amend("F-A-2", "other", None);
    assert_fails(linked, Code::Conflict, "is in a chain");
    shop.books.amend("F-A-1", "other", None).unwrap();
    shop.books.void("F-A-1", None).unwrap();
    assert_eq!(shop.verify(), good(2, 0, &[]));
}

#[test]
fn a_misdated_void_is_one_link_however_it_is_marked() {
    let mut shop = Shop::new();
    for order in ["first", "second"] {
        shop.books.issue_with(with_ref(&["A"], order)).unwrap();
    }
    shop.books.void("F-A-1", None).unwrap();
    for (which, seq) in [("F-A-1", 3), ("F-A-2", 4)] {
        let marked = shop.books.misdate(which, upload()).unwrap();
        assert_eq!(shop.books.find(which).as_ref(), Some(&marked));
        assert_eq!(marked.links.void.unwrap().seq, seq);
    }
    shop.books.issue_with(with_ref(&["A"], "first")).unwrap();
    assert_eq!(shop.verify(), good(5, 0, &[]));
}

#[test]
fn a_link_keeps_its_documents_extras() {
    let mut shop = Shop::new();
    let options = SeriesOptions {
        extras: names(&["type"]),
        ..options(&["till"], None, "{type}/{till}/{n}")
    };
    let mut series = Series::new("F".into(), options, HOST).unwrap();
    series.join(shop.chain.clone()).unwrap();
    shop.books.series = series.into();
    let call = Issue {
        extras: crate::ledger::support::extras(&[("type", "FA")]),
        ..sale("A", "sale")
    };
    let issued = shop.books.issue_with(call).unwrap().found.document;
    let draft = shop.links().remove(0).draft.unwrap().0;
    assert_eq!((draft.extras.len(), draft.extras), (1, issued.extras));
    assert_eq!(shop.verify(), good(1, 0, &[]));
}

#[test]
fn a_sealed_day_refuses_a_call_before_its_link_is_asked_for() {
    let mut shop = Shop::after(1);
    shop.books.seal(&[], "2026-01-01").unwrap();
    shop.store().cache = Default::default();
    shop.linker.calls.set(0);
    assert_eq!(shop.sell("A", "late").unwrap_err().code, Code::Sealed);
    assert_eq!(
        shop.books.void("F-A-1", None).unwrap_err().code,
        Code::Sealed
    );
    assert_eq!(shop.linker.calls.get(), 0);
    assert_eq!(shop.append("A", "closing", None).link.seq, 2);
}
