//! A store adds links only to its own device's chain, and reads those of every device.

use counterfoil::engine::chain::{Append, Appended, Link, LinkQuery, Seed, Verifier};
use counterfoil::engine::sync::tie::Standing;
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::chains::support::{Shop, chain_of, good, text};

fn shop(by: &[&str], chain_by: &[&str]) -> Shop {
    let mut shop = Shop::new();
    shop.chain = chain_of("fiscal", chain_by, true, shop.linker.clone());
    shop.books.series = series_by("R", by, Some(&shop.chain));
    number(shop.store(), 3);
    shop
}

fn append(shop: &mut Shop, values: &[&str], data: &str) -> Result<Appended, Error> {
    let call = Append {
        key: parts(values),
        data: value(data),
        reference: Some("opening".into()),
        same_data: same_text(),
        ..Append::default()
    };
    shop.run(move |chain, view| chain.append(view, &call))
}

/// Each link, as in "3 1 issue".
fn outline(links: &[Link]) -> Vec<String> {
    let line = |link: &Link| {
        let key: String = link
            .key
            .iter()
            .map(|(_, value)| format!("{value} "))
            .collect();
        format!("{key}{} {}", link.seq, link.kind.name())
    };
    links.iter().map(line).collect()
}

#[test]
fn the_void_of_an_earlier_numbers_document_is_linked_in_the_own_chain() {
    let mut shop = shop(&["device"], &["device"]);
    sell(&mut shop.books, &["*"]).unwrap();
    sell(&mut shop.books, &["*"]).unwrap();
    number(shop.store(), 7);
    let voided = shop.books.void("R-3-1", None).unwrap();
    sell(&mut shop.books, &["*"]).unwrap();
    let links = shop.links();
    assert_eq!(
        outline(&links),
        ["3 1 issue", "3 2 issue", "7 1 void", "7 2 issue"]
    );
    number(shop.store(), 8);
    for document in [
        voided,
        shop.books.find("R-3-1").unwrap(),
        shop.books.documents().remove(0),
    ] {
        assert_eq!(
            text(&document.links.issue.unwrap().value),
            text(&links[0].value)
        );
        assert_eq!(
            text(&document.links.void.unwrap().value),
            text(&links[2].value)
        );
    }
    assert_eq!(shop.verify_every_key(), good(4, 0, &[]));
}

#[test]
fn a_chain_without_the_field_goes_on() {
    let mut shop = shop(&["device"], &[]);
    sell(&mut shop.books, &["*"]).unwrap();
    number(shop.store(), 7);
    shop.books.void("R-3-1", None).unwrap();
    append(&mut shop, &[], "float").unwrap();
    assert_eq!(outline(&shop.links()), ["1 issue", "2 void", "3 append"]);
}

#[test]
fn append_seed_and_head_take_the_own_number() {
    let mut shop = shop(&["device"], &["device"]);
    let seed = |shop: &mut Shop, device| {
        let seed = Seed {
            key: parts(&[device]),
            seq: 5,
            reason: "moved".into(),
            ..Seed::default()
        };
        shop.run(move |chain, view| chain.seed(view, &seed))
    };
    assert_fails(
        seed(&mut shop, "04"),
        Code::InvalidArgument,
        "another device",
    );
    assert_fails(
        append(&mut shop, &["4"], "float"),
        Code::InvalidArgument,
        "another device",
    );
    seed(&mut shop, "*").unwrap();
    append(&mut shop, &["*"], "float").unwrap();
    let head = |shop: &mut Shop, device| {
        let head = shop.run(move |chain, view| chain.head(view, &parts(&[device])));
        outline(head.unwrap().as_slice())
    };
    assert_eq!(head(&mut shop, "*"), ["3 6 append"]);
    number(shop.store(), 7);
    assert!(head(&mut shop, "*").is_empty());
    assert_eq!(head(&mut shop, "3"), ["3 6 append"]);
}

#[test]
fn an_append_is_replayed_under_a_new_number_or_none() {
    let mut shop = shop(&["device", "type"], &["device", "type"]);
    append(&mut shop, &["*", "A"], "float").unwrap();
    for standing in [Standing::Unnumbered, Standing::Numbered] {
        tie_as(shop.store(), 7, standing);
        for device in ["*", "3", "7"] {
            assert!(append(&mut shop, &[device, "A"], "float").unwrap().replayed);
        }
        assert_fails(
            append(&mut shop, &["*", "A"], "other"),
            Code::Conflict,
            "other data",
        );
    }
    append(&mut shop, &["*", "B"], "float").unwrap();
    assert_eq!(outline(&shop.links()), ["3 A 1 append", "7 B 1 append"]);
}

#[test]
fn list_and_verify_cover_every_device() {
    let mut shop = shop(&["device", "type"], &["device", "type"]);
    for device in [3, 7] {
        number(shop.store(), device);
        for kind in ["A", "B", "A"] {
            sell(&mut shop.books, &["*", kind]).unwrap();
        }
    }
    for (reverse, from_seq, expected) in [
        (
            false,
            0,
            &["3 A 1 issue", "3 A 2 issue", "7 A 1 issue", "7 A 2 issue"][..],
        ),
        (true, 2, &["7 A 2 issue", "3 A 2 issue"]),
    ] {
        let (mut links, mut after) = (Vec::new(), None);
        for _ in expected {
            let key = parts(&["*", "a"]);
            let query = LinkQuery {
                key,
                from_seq,
                limit: 1,
                after,
                reverse,
            };
            let (page, next) = shop.page(query).unwrap();
            links.extend(page);
            after = next;
        }
        assert_eq!(outline(&links), expected);
        assert_eq!(after, None);
    }
    let verify = |shop: &mut Shop, known| {
        shop.walk(
            Verifier::new(shop.chain.clone(), parts(&["*", "a"]), known),
            |_| {},
        )
    };
    assert_eq!(verify(&mut shop, None), good(4, 0, &[]));
    let own_head = shop.links().remove(4);
    assert_eq!(
        verify(&mut shop, Some((2, own_head.value))),
        good(2, 0, &[])
    );
}
