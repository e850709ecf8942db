//! All that the runtime needs from outside: storage, locks, the channel, page and online events,
//! clocks, timers, tasks, randomness, abort signals, and the app's values.
//!
//! The wasm gets the browser's, and a native build a simulated one under the same names. So whatever
//! the runtime uses must exist in both.

mod alarm;
#[cfg(target_arch = "wasm32")]
mod browser;
mod ending;
mod kinds;
#[cfg(not(target_arch = "wasm32"))]
mod simulated;

pub use alarm::Alarm;
#[cfg(target_arch = "wasm32")]
pub use browser::*;
pub use kinds::PageEvent;
#[cfg(not(target_arch = "wasm32"))]
pub use simulated::*;
