//! The fixture of a tied store.

use std::fs;

use counterfoil::engine::Part;
use counterfoil::engine::sync::event::CounterName;

use super::support::*;
use crate::storage::fixture::{CONNECTED, load_file, rows};
use crate::storage::questions::open;

/// `WRITE_FIXTURE=1` writes the fixture, which is only for a format that has not been released.
#[test]
fn the_engine_writes_the_bytes_of_the_fixture() {
    let mut books = till(&["device"]);
    sell(&mut books, &["1"]).unwrap();
    books.register(1);
    books.deliver();
    books.sell();
    let sent = books.send();
    books.answer(&sent, Answer::Stale);
    books.register(2);
    // The fixture then has a page under its own key, and a later state of it in the head.
    books.store.spill_head();
    books.amend("R-1-2", "20", None).unwrap();
    books.void("R-1-1", None).unwrap();
    let counter = CounterName {
        series: "S".into(),
        key: vec![("device".into(), Part::Number(2))],
        period: None,
    };
    let sent = books.send_at_most(0);
    books.accept_with(&sent, |answer| answer.skips = vec![(counter, 4)]);
    books.send();
    let written = rows(&books.store.records);
    if std::env::var_os("WRITE_FIXTURE").is_some() {
        fs::write(CONNECTED, format!("[\n{}\n]\n", written.join(",\n"))).unwrap();
    }
    assert!(
        written == rows(&load_file(CONNECTED)),
        "the layout has changed"
    );
}

#[test]
fn a_connected_store_opens_with_its_unsent_events_and_goes_on() {
    let mut books = Books {
        store: open(&load_file(CONNECTED)).unwrap(),
        ..till(&["device"])
    }
    .at("2026-03-11T12:00:00Z");
    assert_eq!(books.sell(), "R-2-1");
    let sent = books.send();
    assert!(sent.0.is_repeat);
    assert_eq!(
        (sent.0.contact.device, sent.0.contact.copy_of),
        (Some(2), Some(1))
    );
    let expected = [
        "Issue R-1-2 (10)",
        "Amend R-1-2 (20)",
        "Void R-1-1 (10) void",
        "Issue R-2-1 (10)",
    ];
    assert_eq!(events(&sent), expected);
    books.series = series_by("S", &["device"], None);
    assert_eq!(books.sell(), "S-2-5");
}
