//! `verify`, on stores that were changed behind the engine's back.

use counterfoil::engine::Key;
use counterfoil::engine::store::kind;

use super::support::*;

/// Links 1 to 60 are sales, and 61 is the void of the fifth.
fn shop() -> Shop {
    let mut shop = Shop::after(60);
    shop.books.void("F-A-5", None).unwrap();
    shop
}

fn first_bad_after(change: impl FnOnce(&mut Shop)) -> Option<i64> {
    let mut shop = shop();
    change(&mut shop);
    let verdict = shop.verify();
    assert_eq!(verdict.checked + 1, verdict.first_bad.unwrap_or(62));
    verdict.first_bad
}

/// The first and the last, and those at the edges of a read.
const PLACES: [i64; 7] = [1, 2, 9, 10, 30, 42, 60];

fn records(seq: i64) -> [Key; 2] {
    [link_key("A", seq), record_key(kind::DOCUMENT, seq)]
}

#[test]
fn an_untouched_chain_passes_and_so_does_an_empty_one() {
    assert_eq!(shop().verify(), good(61, 0, &[]));
    assert_eq!(Shop::new().verify(), good(0, 0, &[]));
}

#[test]
fn it_names_a_link_that_was_edited_deleted_damaged_or_lost_and_so_for_its_document() {
    let changes: [fn(&mut Shop, Key); 4] = [
        |shop, key| shop.store().records.get_mut(&key).unwrap().value = value("edited"),
        |shop, key| drop(shop.store().records.remove(&key).unwrap()),
        |shop, key| shop.store().records.get_mut(&key).unwrap().bytes[3] ^= 1,
        |shop, key| assert!(shop.store().unreadable.insert(key)),
    ];
    for change in changes {
        for seq in PLACES {
            for key in records(seq) {
                assert_eq!(first_bad_after(|shop| change(shop, key)), Some(seq));
            }
        }
    }
}

#[test]
fn it_names_the_first_of_two_that_were_swapped_whole_or_by_value() {
    for is_whole in [true, false] {
        for (one, other) in records(10).into_iter().zip(records(50)) {
            let swap = |shop: &mut Shop| {
                let records = &mut shop.store().records;
                let (mut first, mut second) = (records[&one].clone(), records[&other].clone());
                if !is_whole {
                    std::mem::swap(&mut first.bytes, &mut second.bytes);
                }
                records.extend([(one, second), (other, first)]);
            };
            assert_eq!(first_bad_after(swap), Some(10));
        }
    }
}

#[test]
fn it_names_the_link_of_a_void_that_was_undone() {
    let undo = |shop: &mut Shop| drop(shop.store().records.remove(&record_key(kind::VOID, 5)));
    assert_eq!(first_bad_after(undo), Some(61));
}

#[test]
fn it_names_a_link_whose_document_comes_from_another_store() {
    let mut other = Shop::new();
    other.store().now_ms += 1;
    other.sell("A", "sale 1").unwrap();
    let key = record_key(kind::DOCUMENT, 1);
    let twin = other.store().records[&key].clone();
    let replace = |shop: &mut Shop| drop(shop.store().records.insert(key, twin));
    assert_eq!(first_bad_after(replace), Some(1));
}

#[test]
fn a_tail_that_is_lost_with_its_head_shows_only_against_a_known_link() {
    let mut shop = Shop::after(3);
    let (old_copy, third) = (
        shop.store().records.clone(),
        shop.head("A").unwrap().unwrap(),
    );
    shop.sell("A", "sale").unwrap();
    shop.sell("A", "sale").unwrap();
    let fifth = shop.head("A").unwrap().unwrap();
    let first_bad = |shop: &mut Shop, link: &counterfoil::engine::chain::Link| {
        let known = Some((link.seq, link.value.clone()));
        shop.verify_with(known, |_| {}).first_bad
    };
    assert_eq!(first_bad(&mut shop, &fifth), None);

    shop.store().records = old_copy;
    assert_eq!(shop.verify(), good(3, 0, &[]));
    assert_eq!(first_bad(&mut shop, &third), None);
    assert_eq!(first_bad(&mut shop, &fifth), Some(4));
    shop.sell("A", "another sale").unwrap();
    shop.sell("A", "another sale").unwrap();
    assert_eq!(first_bad(&mut shop, &fifth), Some(5));
    shop.store().records = Shop::new().books.store.records;
    assert_eq!(first_bad(&mut shop, &fifth), Some(1));
}

#[test]
fn it_names_a_link_that_lies_past_a_head_that_was_set_back() {
    let mut shop = Shop::after(3);
    let old_head = shop.store().spill_head()[&head_key("A")].clone();
    shop.sell("A", "sale").unwrap();
    shop.store().spill_head().insert(head_key("A"), old_head);
    assert_eq!(shop.verify().first_bad, Some(4));
}

#[test]
fn a_seed_hides_no_deleted_link_and_its_own_deletion_shows() {
    for deleted in [10, 12, 20, 21] {
        let mut shop = Shop::new();
        shop.seed(10, "first").unwrap();
        (0..2).for_each(|_| drop(shop.sell("A", "sale")));
        shop.seed(20, "second").unwrap();
        shop.sell("A", "sale").unwrap();
        shop.store().records.remove(&link_key("A", deleted));
        // Nothing tells where a later seed lay, so the first `seq` that is unaccounted for is named.
        let expected = if deleted == 20 { 13 } else { deleted };
        assert_eq!(shop.verify().first_bad, Some(expected));
    }
}

#[test]
fn links_of_pruned_documents_count_as_unchecked_and_hide_no_deletion() {
    let mut shop = shop();
    shop.store().now_ms += 2 * 86_400_000;
    shop.sell("A", "sale").unwrap();
    shop.sell("A", "sale").unwrap();
    assert_eq!(shop.books.prune("2026-01-02"), 60);
    assert_eq!(shop.verify(), good(2, 61, &[]));
    shop.store().records.remove(&record_key(kind::DOCUMENT, 61));
    assert_eq!(shop.verify().first_bad, Some(62));
    shop.store().records.remove(&link_key("A", 7));
    assert_eq!(shop.verify().first_bad, Some(7));
}

#[test]
fn it_ends_at_the_head_that_it_began_with_while_others_go_on() {
    let mut shop = shop();
    let sell = |shop: &mut Shop| shop.books.fill((0..50).map(|_| sale("A", "sale")));
    assert_eq!(shop.verify_with(None, sell), good(61, 0, &[]));
}
