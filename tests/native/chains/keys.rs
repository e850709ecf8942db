//! Keys that are written in several ways, and share one chain.

use counterfoil::engine::chain::LinkQuery;
use counterfoil::engine::store::kind;
use counterfoil::engine::{Key, Part};

use super::support::*;

#[test]
fn a_till_has_one_chain_however_each_series_pads_or_types_it() {
    for [first, second] in [["1", "01"], ["01", "1"], ["001", "０１"], ["a", "０Ａ"]] {
        let mut shop = Shop::new();
        assert_eq!(shop.sell(first, "sale").unwrap(), 1);
        shop.use_series("G");
        assert_eq!(shop.sell(second, "refund").unwrap(), 2);
        assert_eq!(shop.append(second, "closing", Some("day")).link.seq, 3);
        assert!(shop.append(first, "closing", Some("day")).replayed);
        assert_eq!(shop.head(second).unwrap().unwrap().seq, 3);
        let query = LinkQuery {
            key: key(&[second]),
            limit: 9,
            ..LinkQuery::default()
        };
        let links = shop.page(query).unwrap().0;
        assert_eq!(links.len(), 3);
        let stub = shop.books.documents().remove(0).links.issue.unwrap();
        assert_eq!(text(&stub.value), text(&links[1].value));
        assert_eq!(shop.verify_till(second), good(3, 0, &[]));
    }
}

#[test]
fn two_chains_that_an_earlier_release_began_for_one_till_both_go_on() {
    let mut shop = Shop::new();
    shop.sell("01", "sale").unwrap();
    let alias = Key::new(kind::CHAIN_KEY)
        .text("fiscal")
        .part(&Part::Number(1));
    shop.run(move |_, view| {
        view.delete(alias.clone());
        Ok(())
    })
    .unwrap();
    shop.use_series("G");
    assert_eq!(shop.sell("1", "refund").unwrap(), 1);
    for till in ["01", "1"] {
        assert_eq!(shop.append(till, "closing", None).link.seq, 2);
        assert_eq!(shop.verify_till(till), good(2, 0, &[]));
    }
}
