//! What the engine asks of the host, because the tables would not fit in the wasm.

pub trait Locale {
    /// How far the zone is ahead of UTC at that instant, or `None` for an unknown zone.
    fn offset_ms(&self, zone: &str, instant_ms: i64) -> Option<i64>;
    fn device_zone(&self) -> String;
}
