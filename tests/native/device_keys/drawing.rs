//! Calls that draw take the store's own number, and no other.

use std::rc::Rc;

use counterfoil::engine::counters::device;
use counterfoil::engine::sequence::{Sequence, SequenceOptions};
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::sync::tie::Standing;
use counterfoil::engine::{Code, Part};

use super::support::*;

const OTHER: &str = "another device's number";

fn repeatable(values: &[&str]) -> Issue {
    Issue {
        reference: Some("sale".into()),
        ..sale(values)
    }
}

#[test]
fn only_the_device_field_may_be_left_out() {
    let by = names(&["shop", "device", "type"]);
    let given = |fields: &[&str]| -> Vec<(String, Part)> {
        let named = |field: &&str| (field.to_string(), Part::Number(1));
        fields.iter().map(named).collect()
    };
    let whole = |fields, field| device::whole(&by, given(fields), field, HOST);
    let leading = |fields| device::leading(&by, given(fields), Some("device"), HOST);
    let both = ["type", "shop"];
    assert_eq!(
        whole(&both, Some("device")).unwrap(),
        parts(&["1", "*", "1"])
    );
    assert_fails(
        whole(&both, None),
        Code::InvalidArgument,
        "key.device is missing",
    );
    assert_fails(
        whole(&["shop"], Some("device")),
        Code::InvalidArgument,
        "key.type is missing",
    );
    assert_eq!(leading(&both).unwrap(), parts(&["1", "*", "1"]));
    assert_eq!(leading(&["shop"]).unwrap(), parts(&["1"]));
    assert_fails(
        leading(&["type"]),
        Code::InvalidArgument,
        "key.shop is missing",
    );
}

#[test]
fn a_left_out_device_is_the_latest_number() {
    let mut books = till(&["type", "device"]);
    number(&mut books.store, 3);
    assert_eq!(sell(&mut books, &["A", "*"]).unwrap(), "R-A-3-1");
    assert_eq!(sell(&mut books, &["A", "3"]).unwrap(), "R-A-3-2");
    number(&mut books.store, 7);
    let key = parts(&["A", "*"]);
    (books.run(move |series, view| series.advance(view, &key, 4, &When::default(), None))).unwrap();
    let peeked = books.run(|series, view| series.peek(view, &sale(&["A", "*"])));
    assert_eq!(peeked.unwrap().1, "R-A-7-5");
    assert_eq!(sell(&mut books, &["A", "*"]).unwrap(), "R-A-7-5");
}

#[test]
fn no_spelling_of_another_number_draws_but_import_takes_any() {
    let mut books = till(&["device"]);
    number(&mut books.store, 3);
    for other in ["4", "04", "４", "30", "till"] {
        assert_fails(sell(&mut books, &[other]), Code::InvalidArgument, OTHER);
        let peeked = books.run(move |series, view| series.peek(view, &sale(&[other])));
        assert_fails(peeked, Code::InvalidArgument, OTHER);
        let advanced = books.run(move |series, view| {
            series.advance(view, &parts(&[other]), 4, &When::default(), None)
        });
        assert_fails(advanced, Code::InvalidArgument, OTHER);
    }
    assert_eq!(books.import([row("R-4-1")]).unwrap(), 1);
}

#[test]
fn a_padded_spelling_from_before_the_tie_goes_on() {
    let mut books = Books::new(options(&["device"], None, "{device:2}-{n}"));
    assert_eq!(sell(&mut books, &["03"]).unwrap(), "03-1");
    number(&mut books.store, 3);
    assert_eq!(sell(&mut books, &["*"]).unwrap(), "03-2");
    assert_eq!(sell(&mut books, &["03"]).unwrap(), "03-3");
}

#[test]
fn a_store_with_no_usable_number_replays_and_does_not_draw() {
    let mut books = till(&["device"]);
    books.store.app_version = Some(1);
    assert_fails(
        sell(&mut books, &["*"]),
        Code::Unregistered,
        "device number",
    );
    number(&mut books.store, 3);
    books.issue_with(repeatable(&["*"])).unwrap();
    for (standing, code) in [
        (Standing::Unnumbered, Code::Unregistered),
        (Standing::Retired, Code::Halted),
    ] {
        tie_as(&mut books.store, 3, standing);
        for device in ["*", "3"] {
            assert_eq!(sell(&mut books, &[device]).unwrap_err().code, code);
            assert!(books.issue_with(repeatable(&[device])).unwrap().replayed);
        }
    }
}

#[test]
fn a_ref_of_an_earlier_number_is_a_replay() {
    let mut books = till(&["device", "type"]);
    number(&mut books.store, 3);
    books.issue_with(repeatable(&["*", "A"])).unwrap();
    number(&mut books.store, 7);
    for device in ["*", "3", "7"] {
        let issued = books.issue_with(repeatable(&[device, "A"])).unwrap();
        assert!(issued.replayed);
        assert_eq!(issued.found.document.text, "R-3-A-1");
    }
    for key in [["*", "B"], ["4", "A"]] {
        assert_fails(
            books.issue_with(repeatable(&key)),
            Code::Conflict,
            "another key",
        );
    }
}

#[test]
fn a_series_that_devices_would_share_can_only_be_read_voided_and_pruned() {
    let mut books = till(&["type"]);
    books.issue_with(repeatable(&["A"])).unwrap();
    number(&mut books.store, 3);
    assert_fails(
        sell(&mut books, &["A"]),
        Code::InvalidArgument,
        "Put \"device\" in by",
    );
    assert!(books.issue_with(repeatable(&["A"])).unwrap().replayed);
    assert_eq!(books.texts(), ["R-A-1"]);
    books.void("R-A-1", None).unwrap();
    assert_eq!(books.prune("2026-03-11"), 1);
}

#[test]
fn ranges_are_granted_to_the_own_number_or_to_a_series_without_the_field() {
    for (by, key, text) in [(&["device"][..], &["*"][..], "3-5"), (&[], &[], "5")] {
        let mut books = Books::new(SeriesOptions {
            ranges: true,
            ..options(by, None, "")
        });
        number(&mut books.store, 3);
        let range = Range {
            from: 5,
            to: 9,
            expires: None,
        };
        let granted = books.run(move |series, view| {
            series.grant(view, &parts(key), range, &When::default())?;
            series.balance(view, &parts(key), &When::default())
        });
        assert_eq!(granted.unwrap().remaining, 5);
        assert_eq!(sell(&mut books, key).unwrap(), text);
    }
}

#[test]
fn a_sequence_by_device_follows_the_number_and_is_not_cached() {
    let options = SequenceOptions {
        by: names(&["device"]),
        cache: Some(10),
        ..SequenceOptions::default()
    };
    let (sequence, mut store) = (
        Rc::new(Sequence::new("s".into(), options).unwrap()),
        store(),
    );
    assert!(sequence.may_cache(None) && !sequence.may_cache(Some("device")));
    let next = |store: &mut MemoryStore, device| {
        let sequence = sequence.clone();
        store.run(move |view| sequence.next(view, &parts(&[device])))
    };
    number(&mut store, 3);
    assert_eq!(
        [
            next(&mut store, "*").unwrap(),
            next(&mut store, "3").unwrap()
        ],
        [1, 2]
    );
    number(&mut store, 7);
    assert_eq!(next(&mut store, "*").unwrap(), 1);
    assert_fails(next(&mut store, "3"), Code::InvalidArgument, OTHER);
    let last = store.run(move |view| {
        Ok([
            sequence.last(view, &parts(&["*"]))?,
            sequence.last(view, &parts(&["3"]))?,
        ])
    });
    assert_eq!(last.unwrap(), [Some(1), Some(2)]);
}

#[test]
fn leaving_the_device_out_costs_no_request() {
    let cost = |device| {
        let mut books = till(&["device"]);
        number(&mut books.store, 3);
        [(); 3].map(|()| {
            sell(&mut books, &[device])
                .map(|_| books.store.cost)
                .unwrap()
        })
    };
    assert_eq!(cost("*"), cost("3"));
}
