//! What the engine asks of the JavaScript host. The host has the time zone and Unicode tables, which
//! would not fit in the wasm, and it holds users' values.

use std::rc::Rc;

use crate::engine::{Error, Opaque};

pub trait Locale {
    /// How far the zone is ahead of UTC at that instant, or `None` for an unknown zone.
    fn offset_ms(&self, zone: &str, instant_ms: i64) -> Option<i64>;
    fn device_zone(&self) -> String;

    /// The host's own name for a zone, or `None` for an unknown zone.
    fn canonical_zone(&self, zone: &str) -> Option<String> {
        self.offset_ms(zone, 0).map(|_| zone.into())
    }

    /// Gives the text in Unicode's form NFC. The engine never calls this for ASCII, so a host that sees
    /// only ASCII can keep this default.
    fn normalize(&self, text: &str) -> String {
        text.into()
    }

    /// Gives the one character that stands for all cases of a letter. The engine never calls
    /// this for ASCII.
    fn upper_case(&self, letter: char) -> char {
        letter
    }

    /// About how many bytes of memory a user's value takes.
    fn size_of(&self, _value: &Opaque) -> usize {
        0
    }

    /// Refuses a user's value that JSON would change, or that takes more than `most_bytes` as JSON.
    fn check_sendable(
        &self,
        _name: &str,
        _value: &Opaque,
        _most_bytes: usize,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Packs two values into one, since a record carries only one.
    fn pair(&self, values: [Option<Opaque>; 2]) -> Opaque {
        Rc::new(values)
    }

    fn unpair(&self, pair: &Opaque) -> [Option<Opaque>; 2] {
        pair.downcast_ref().cloned().unwrap_or_default()
    }
}

/// Whether two names mean the same zone. Some hosts do not resolve aliases such as Asia/Calcutta and
/// Asia/Kolkata to one name, so the zones' offsets are compared too. That includes the offset in 1800,
/// when each town kept its own local time, which tells apart even zones whose rules agree today.
pub fn is_same_zone(locale: &dyn Locale, one: &str, other: &str) -> bool {
    const HALF_YEAR_MS: i64 = 15_778_476_000;
    const IN_1800: i64 = -340;
    const IN_2040: i64 = 140;
    let offsets_agree = |half_years: i64| {
        let offset_ms = |zone| locale.offset_ms(zone, half_years * HALF_YEAR_MS);
        offset_ms(one) == offset_ms(other)
    };
    locale.canonical_zone(one) == locale.canonical_zone(other)
        || offsets_agree(IN_1800) && (0..=IN_2040).all(offsets_agree)
}
