//! The options of `open` that the runtime's parts go by.

#[derive(Clone, Copy)]
pub struct Settings {
    pub is_strict: bool,
    pub trusts_clock: bool,
    pub busy_timeout_ms: i64,
    pub unresponsive_after_ms: i64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            is_strict: true,
            trusts_clock: false,
            busy_timeout_ms: 10_000,
            unresponsive_after_ms: 30_000,
        }
    }
}
