//! A browser in miniature, on a virtual clock and a seed. The simulator drives it through [`control`].

pub mod channel;
pub mod control;
mod host;
pub mod locks;
pub mod mark;
mod page;
mod schedule;
mod signal;
pub mod store;
pub mod task;
pub mod time;
mod values;

pub use host::{Listener, TabLocal, log_error, noise, random, zones};
pub use page::{farewell, is_online, lifecycle, on_online};
pub use signal::{Aborter, Signal};
pub use values::{Value, error, value};

/// Declares a static of which each tab has its own, made by `Default`.
macro_rules! tab_local {
    ($name:ident: $kind:ty) => {
        static $name: $crate::platform::TabLocal<$kind> = $crate::platform::TabLocal::NEW;
    };
}
pub(crate) use tab_local;
