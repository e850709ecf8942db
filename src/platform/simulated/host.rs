//! The small services: randomness, the console, time zones, listeners and a tab's statics.

use std::any::Any;
use std::marker::PhantomData;
use std::rc::Rc;

use super::Value;
use super::schedule::{device, tab};

/// Keeps a callback alive. The event's source holds only a weak reference, so dropping this stops the
/// calls.
pub struct Listener {
    pub(super) _callback: Rc<dyn Any>,
}

pub struct TabLocal<T>(PhantomData<fn() -> T>);

impl<T: Any + Default> TabLocal<T> {
    pub const NEW: Self = Self(PhantomData);

    pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
        read(&tab().locals.get())
    }
}

pub fn random() -> u64 {
    device().random.borrow_mut().u64(..)
}

/// Gives only a few bytes, because the simulated disk does not fill up by size.
pub fn noise(_length: usize) -> Vec<u8> {
    random().to_le_bytes().into()
}

pub fn log_error(_error: &Value) {}

pub mod zones {
    use crate::engine::store::locale::Locale;

    /// The offset of every simulated time zone.
    pub const OFFSET_MS: i64 = 7 * 3_600_000;

    pub struct HostLocale;

    impl Locale for HostLocale {
        fn offset_ms(&self, _zone: &str, _instant_ms: i64) -> Option<i64> {
            Some(OFFSET_MS)
        }

        fn device_zone(&self) -> String {
            "Asia/Jakarta".into()
        }
    }
}
