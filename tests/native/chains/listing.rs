//! Pages of links.

use counterfoil::engine::Code;
use counterfoil::engine::chain::*;

use super::support::*;

const LENGTHS: [(&str, i64); 3] = [("A", 7), ("B", 2), ("C", 300)];

fn shop() -> Shop {
    let mut shop = Shop::new();
    for (till, length) in LENGTHS {
        shop.books.fill((0..length).map(|_| sale(till, "sale")));
    }
    shop
}

fn all_pages(shop: &mut Shop, mut query: LinkQuery) -> Vec<(String, i64)> {
    let mut found = Vec::new();
    loop {
        let (links, next) = shop.page(query.clone()).unwrap();
        assert!(links.len() == query.limit || next.is_none() && links.len() < query.limit);
        assert!(!links.is_empty() || query.after.is_none());
        found.extend(
            links
                .iter()
                .map(|link| (link.key[0].1.to_string(), link.seq)),
        );
        query.after = next;
        if query.after.is_none() {
            return found;
        }
    }
}

#[test]
fn pages_give_each_wanted_link_once_in_either_direction() {
    let mut shop = shop();
    for only in [None, Some("A"), Some("C"), Some("unused")] {
        for from_seq in [0, 3, 7, 290, 301] {
            let tills = LENGTHS
                .iter()
                .filter(|(till, _)| only.is_none_or(|only| only == *till));
            let mut expected: Vec<_> = tills
                .flat_map(|&(till, length)| {
                    (from_seq.max(1)..=length).map(move |seq| (till.to_string(), seq))
                })
                .collect();
            for reverse in [false, true] {
                for limit in [1, 7, 300] {
                    let query = LinkQuery {
                        key: key(only.as_slice()),
                        from_seq,
                        limit,
                        after: None,
                        reverse,
                    };
                    assert_eq!(all_pages(&mut shop, query.clone()), expected, "{query:?}");
                }
                expected.reverse();
            }
        }
    }
}

#[test]
fn a_cursor_of_another_list_is_refused() {
    let mut shop = shop();
    let query = |till, after| LinkQuery {
        key: key(&[till]),
        limit: 1,
        after,
        ..LinkQuery::default()
    };
    let next = shop.page(query("A", None)).unwrap().1;
    for after in [next, Some("nonsense".into())] {
        let page = shop.page(query("B", after));
        assert_fails(page, Code::InvalidArgument, "after must be");
    }
}
