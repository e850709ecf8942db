//! What the engine asks of the host, which has the tables that would not fit in the wasm, and holds
//! users' values.

use super::Opaque;

pub trait Locale {
    /// How far the zone is ahead of UTC at that instant, or `None` for an unknown zone.
    fn offset_ms(&self, zone: &str, instant_ms: i64) -> Option<i64>;
    fn device_zone(&self) -> String;

    /// The one name that all names of a zone share, or `None` for an unknown zone.
    fn canonical_zone(&self, zone: &str) -> Option<String> {
        self.offset_ms(zone, 0).map(|_| zone.into())
    }

    /// NFC. Never asked about ASCII, so a host that meets nothing else may keep this.
    fn normalize(&self, text: &str) -> String {
        text.into()
    }

    /// The one character that all cases of a letter share. Never asked about ASCII either.
    fn upper_case(&self, letter: char) -> char {
        letter
    }

    /// About how many bytes of memory a user's value takes.
    fn size_of(&self, _value: &Opaque) -> usize {
        0
    }
}
