//! The options of `open` that the runtime's parts go by.

use crate::engine::limits::HEAD_BYTES;

#[derive(Clone, Copy)]
pub struct Settings {
    /// When the app called `open`, by the device's clock. `None` means now.
    pub called_at_ms: Option<i64>,
    pub is_strict: bool,
    pub trusts_clock: bool,
    /// The option `version` of a handle that `connect` opened.
    pub app_version: Option<i64>,
    pub busy_timeout_ms: i64,
    pub unresponsive_after_ms: i64,
    /// The size limit of the head. No option sets it: it is here so that the simulator can try other
    /// sizes.
    pub head_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            called_at_ms: None,
            is_strict: true,
            trusts_clock: false,
            app_version: None,
            busy_timeout_ms: 10_000,
            unresponsive_after_ms: 30_000,
            head_bytes: HEAD_BYTES,
        }
    }
}
