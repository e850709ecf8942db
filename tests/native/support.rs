//! What the tests of every subject share: a store in memory, with jiff and the standard library as
//! its host.

use std::fmt::Debug;
use std::rc::Rc;

use counterfoil::engine::Opaque;
use counterfoil::engine::store::locale::Locale;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::{Code, Error};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use unicode_normalization::UnicodeNormalization;

use crate::chains::support::{text, value};

/// Holds the device's zone.
pub struct Jiff(pub &'static str);
pub const HOST: &Jiff = &Jiff("UTC");

impl Locale for Jiff {
    fn offset_ms(&self, zone: &str, instant_ms: i64) -> Option<i64> {
        let instant = Timestamp::from_millisecond(instant_ms).unwrap_or(Timestamp::MAX);
        Some(i64::from(TimeZone::get(zone).ok()?.to_offset(instant).seconds()) * 1_000)
    }

    fn device_zone(&self) -> String {
        self.0.into()
    }

    fn canonical_zone(&self, zone: &str) -> Option<String> {
        Some(TimeZone::get(zone).ok()?.iana_name()?.into())
    }

    /// The values of these tests are texts, so a pair is one too, and a search of the store finds both.
    fn pair(&self, values: [Option<Opaque>; 2]) -> Opaque {
        Rc::new(values.map(|value| text(&value)).join(" & "))
    }

    fn unpair(&self, pair: &Opaque) -> [Option<Opaque>; 2] {
        let pair = text(&Some(pair.clone()));
        // A link's value and data are bundled with "|".
        let (one, other) = (pair.split_once(" & ").or(pair.rsplit_once('|'))).unwrap();
        [one, other].map(|part| value(part).filter(|_| !part.is_empty()))
    }

    fn normalize(&self, text: &str) -> String {
        text.nfc().collect()
    }

    fn upper_case(&self, letter: char) -> char {
        let lower = letter.to_lowercase().to_string();
        lower
            .to_uppercase()
            .parse()
            .or(lower.parse())
            .unwrap_or(letter)
    }
}

/// Its clock stands at the start of 2026.
pub fn store() -> MemoryStore {
    MemoryStore::new(Rc::new(Jiff("UTC")))
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T, Error>, code: Code, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.code, code, "{}", error.message);
    assert!(error.message.contains(words), "{}", error.message);
}
