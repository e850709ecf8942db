//! Verifying all the keys of a chain in one walk.

use counterfoil::engine::Part;
use counterfoil::engine::store::kind;

use super::support::*;

/// 40 links at each of the tills "A", "b" and "C", which takes several reads for each.
fn shop() -> Shop {
    let mut shop = Shop::new();
    for till in ["C", "A", "b"] {
        (shop.books).fill((1..=40).map(|index| sale(till, &format!("sale {index}"))));
    }
    shop.store().spill_head();
    shop
}

fn blamed(shop: &mut Shop) -> (Option<i64>, Option<String>) {
    let verdict = shop.verify_every_key();
    let till = |key: Vec<(String, Part)>| key[0].1.to_string();
    (verdict.first_bad, verdict.bad_key.map(till))
}

#[test]
fn every_key_is_counted_once() {
    assert_eq!(Shop::new().verify_every_key(), good(0, 0, &[]));
    let mut shop = shop();
    shop.seed(100, "elsewhere").unwrap();
    // The head of this key has not spilled.
    shop.append("D", "opening", None);
    assert_eq!(shop.verify_every_key(), good(121, 0, &[100]));
}

#[test]
fn the_first_bad_link_comes_with_its_key_as_the_links_spell_it() {
    let mut shop = shop();
    shop.store().records.remove(&link_key("C", 2));
    assert_eq!(blamed(&mut shop), (Some(2), Some("C".into())));
    shop.store().records.remove(&link_key("B", 40));
    assert_eq!(blamed(&mut shop), (Some(40), Some("b".into())));
    let edited = shop
        .store()
        .records
        .get_mut(&record_key(kind::DOCUMENT, 40));
    edited.unwrap().value = value("edited");
    assert_eq!(blamed(&mut shop), (Some(40), Some("A".into())));
}

#[test]
fn a_key_that_has_lost_all_its_links_or_its_whole_head_is_not_passed_over() {
    let mut shop = shop();
    for seq in 1..=40 {
        shop.store().records.remove(&link_key("C", seq));
    }
    assert_eq!(blamed(&mut shop), (Some(1), Some("C".into())));

    let mut shop = self::shop();
    let is_head_of_b = |parts: &[Part]| parts[..3] == head_key("B").parts()[..3];
    let records = &mut shop.store().records;
    records.retain(|key, _| !key.is_of_kind(kind::CHAIN) || !is_head_of_b(&key.parts()));
    assert_eq!(blamed(&mut shop), (Some(1), Some("b".into())));
}
