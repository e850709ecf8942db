//! One time zone under several names. jiff, like WebKit, gives each name back as it was given.

use std::collections::BTreeMap;

use counterfoil::engine::Code;
use counterfoil::engine::series::*;
use counterfoil::engine::store::definitions;
use counterfoil::engine::store::locale::{Locale, is_same_zone};
use jiff::Timestamp;
use jiff::tz::{self, TimeZone};

use super::support::*;

fn in_zone(zone: &str) -> SeriesOptions {
    SeriesOptions {
        time_zone: Some(zone.into()),
        ..SeriesOptions::default()
    }
}

#[test]
fn another_name_of_the_stored_zone_is_accepted_and_changes_no_definition() {
    for (stored, named) in [
        ("Asia/Calcutta", "Asia/Kolkata"),
        ("Europe/Kyiv", "Europe/Kiev"),
        ("UTC", "Etc/UTC"),
        ("US/Eastern", "America/New_York"),
    ] {
        let mut books = Books::new(in_zone(stored));
        books.numbers(1);
        let before = books.store.records[definitions::key()].bytes.clone();
        books.redefine(in_zone(named));
        assert_eq!(books.numbers(1), [2]);
        assert_eq!(books.store.records[definitions::key()].bytes, before);
    }
}

#[test]
fn a_zone_that_merely_shares_todays_rules_is_a_conflict() {
    for (stored, named) in [("Europe/Paris", "Europe/Madrid"), ("UTC", "Africa/Abidjan")] {
        let mut books = Books::new(in_zone(stored));
        books.numbers(1);
        books.redefine(in_zone(named));
        assert_fails(books.issue(&[]), Code::Conflict, stored);
    }
}

#[test]
fn any_two_names_are_one_zone_only_if_their_clocks_have_agreed_since_1970() {
    let history = |name: &str| {
        let zone = TimeZone::get(name).unwrap();
        let end_ms = instant_ms("2040-01-01T00:00:00Z");
        let changes = zone
            .following(Timestamp::UNIX_EPOCH)
            .map(|change| change.timestamp().as_millisecond());
        let instants = changes.take_while(|&at_ms| at_ms < end_ms);
        let mut offsets = vec![(0, HOST.offset_ms(name, 0))];
        offsets.extend(instants.map(|at_ms| (at_ms, HOST.offset_ms(name, at_ms))));
        offsets.dedup_by_key(|(_, offset)| *offset);
        offsets
    };
    let mut by_first_offset = BTreeMap::<_, Vec<String>>::new();
    for name in tz::db().available().map(|name| name.to_string()) {
        let offset = HOST.offset_ms(&name, instant_ms("1800-01-01T00:00:00Z"));
        by_first_offset.entry(offset).or_default().push(name);
    }
    let mut aliases = 0;
    for names in by_first_offset.values() {
        for (index, one) in names.iter().enumerate() {
            for other in &names[..index] {
                let is_same = is_same_zone(HOST, one, other);
                assert_eq!(is_same, history(one) == history(other), "{one} and {other}");
                aliases += usize::from(is_same);
            }
        }
    }
    assert!(aliases > 100, "{aliases}");
}
