//! A closing covers every device in the store, and counts each sale once.

use counterfoil::engine::series::closing::Closing;
use counterfoil::engine::{Code, Error};

use super::support::*;
use crate::closings::support::{NOTHING, Shop, said};

fn shop(sales_by: &[&str], closings_by: &[&str]) -> Shop {
    let mut shop = Shop::new();
    shop.books.series = series_by("R", sales_by, None);
    shop.of = vec![shop.books.series.clone()];
    shop.reports = series_by("Z", closings_by, None);
    shop
}

fn call(shop: &Shop, values: &[&str], through: Option<u32>) -> Closing {
    let mut call = shop.call("1", through);
    call.issue.key = parts(values);
    call
}

/// The closing's text and its report.
fn close(shop: &mut Shop, values: &[&str], through: Option<u32>) -> Result<String, Error> {
    let issued = shop.run(call(shop, values, through))?;
    Ok(format!("{} {}", issued.found.document.text, said(&issued)))
}

fn sell_many(shop: &mut Shop, values: &[&str], count: usize) {
    shop.books.fill((0..count).map(|_| sale(values)));
}

#[test]
fn a_closing_after_a_new_number_covers_the_sales_of_both() {
    for device in ["*", "7"] {
        let mut shop = shop(&["device"], &["device"]);
        number(&mut shop.books.store, 3);
        sell_many(&mut shop, &["*"], 3);
        number(&mut shop.books.store, 7);
        sell_many(&mut shop, &["*"], 2);
        assert_fails(
            close(&mut shop, &["3"], None),
            Code::InvalidArgument,
            "another device",
        );
        assert_eq!(
            close(&mut shop, &[device], Some(10)).unwrap(),
            "Z-7-1 +5 -0 ?0 =50 [R-3-1..R-3-3/0 R-7-1..R-7-2/0]"
        );
        assert_eq!(
            close(&mut shop, &["*"], None).unwrap(),
            format!("Z-7-2 {NOTHING}")
        );
        number(&mut shop.books.store, 8);
        assert_fails(
            sell(&mut shop.books, &["*"]),
            Code::Sealed,
            "sealed through",
        );
    }
}

#[test]
fn closings_from_before_the_tie_are_not_counted_again() {
    let mut shop = shop(&["device"], &["device"]);
    sell_many(&mut shop, &["front"], 2);
    sell_many(&mut shop, &["back"], 1);
    close(&mut shop, &["front"], None).unwrap();
    sell_many(&mut shop, &["front"], 1);
    number(&mut shop.books.store, 3);
    shop.books.void("R-front-1", None).unwrap();
    sell_many(&mut shop, &["*"], 1);
    assert_eq!(shop.books.prune("2026-03-11"), 0);
    assert_eq!(
        close(&mut shop, &["*"], None).unwrap(),
        "Z-3-1 +3 -1 ?0 =20 [R-3-1..R-3-1/0 R-back-1..R-back-1/0 R-front-3..R-front-3/0]"
    );
    assert_eq!(shop.books.prune("2026-03-11"), 5);
}

#[test]
fn the_other_shared_fields_still_narrow_a_closing_and_its_seal() {
    for by in [["device", "type"], ["type", "device"]] {
        let key = |kind| by.map(|field| if field == "type" { kind } else { "*" });
        let mut shop = shop(&by, &["device", "type"]);
        for device in [3, 7] {
            number(&mut shop.books.store, device);
            sell_many(&mut shop, &key("A"), 1);
            sell_many(&mut shop, &key("B"), 2);
        }
        let report = close(&mut shop, &["*", "A"], Some(10)).unwrap();
        assert!(report.starts_with("Z-7-A-1 +2 "), "{report}");
        number(&mut shop.books.store, 8);
        assert_fails(
            sell(&mut shop.books, &key("A")),
            Code::Sealed,
            "sealed through",
        );
        sell_many(&mut shop, &key("B"), 1);
        let report = close(&mut shop, &["*", "B"], None).unwrap();
        assert!(report.starts_with("Z-8-B-1 +5 "), "{report}");
    }
}

#[test]
fn a_closing_by_device_alone_seals_a_series_in_which_that_field_comes_last() {
    let mut shop = shop(&["type", "device"], &["device"]);
    number(&mut shop.books.store, 3);
    sell_many(&mut shop, &["A", "*"], 1);
    assert!(close(&mut shop, &["*"], Some(10)).unwrap().contains("+1 "));
    assert_fails(
        sell(&mut shop.books, &["B", "*"]),
        Code::Sealed,
        "sealed through",
    );
}

#[test]
fn a_number_that_comes_during_the_count_loses_no_sale() {
    for through in [None, Some(10)] {
        let mut shop = shop(&["device"], &["device"]);
        number(&mut shop.books.store, 3);
        sell_many(&mut shop, &["*"], 1);
        let first = shop.drive(call(&shop, &["*"], through), |shop, turn| {
            if turn == 1 {
                number(&mut shop.books.store, 7);
                sell_many(shop, &["*"], 2);
            }
        });
        let (first, second) = (first.unwrap(), close(&mut shop, &["*"], None).unwrap());
        assert_eq!(first.found.document.text, "Z-7-1");
        let expected = if through.is_some() {
            ["+3", "+0"]
        } else {
            ["+1", "+2"]
        };
        assert_eq!([&said(&first)[..2], &second[6..8]], expected);
    }
}

#[test]
fn a_closing_is_replayed_under_a_new_number() {
    let mut shop = shop(&["device"], &["device"]);
    let texts = [3, 7].map(|device| {
        number(&mut shop.books.store, device);
        let mut call = call(&shop, &["*"], Some(10));
        call.issue.reference = Some("tuesday".into());
        shop.run(call).unwrap().found.document.text
    });
    assert_eq!(texts, ["Z-3-1", "Z-3-1"]);
}
