//! The time of the latest `close({ everywhere })`, for the handles that could not hear of it.

use crate::engine::store::codec::codec;
use crate::engine::store::key::kind;
use crate::engine::{Key, Record, Ruling, View};

struct SignOut {
    at_ms: i64,
}

codec! { struct SignOut { at_ms } }

impl Record for SignOut {}

/// The first release cannot be told to close, but this raises the format, which stops its tabs too.
pub fn note(view: &mut View) -> Ruling<()> {
    let at_ms = view.now();
    view.put(Key::new(kind::SIGN_OUT), SignOut { at_ms });
    Ok(())
}

/// One that lies in the future was noted before the clock was set back, and tells nothing.
pub fn has_happened_since(view: &mut View, since_ms: i64) -> Ruling<bool> {
    let latest = view.get::<SignOut>(&Key::new(kind::SIGN_OUT))?;
    Ok(latest.is_some_and(|latest| since_ms < latest.at_ms && latest.at_ms <= view.now()))
}
