//! Storing a `close({ everywhere })`, which `header::admit` then enforces.

use crate::engine::store::codec::codec;
use crate::engine::store::feature::Feature;
use crate::engine::store::header::{self, Header};
use crate::engine::store::kind;
use crate::engine::{Key, Record, Ruling, View};

struct SignOut {
    at_ms: i64,
}

codec! { struct SignOut { at_ms } }

impl Record for SignOut {}

/// The time is for an `open` that was called before now, but has yet to read the header.
pub fn note(view: &mut View) -> Ruling<()> {
    let (at_ms, token) = (view.now(), view.random());
    view.set_addition::<Header>(header::key(), Feature::SIGN_OUT, Some(&token))?;
    view.put(Key::new(kind::SIGN_OUT), SignOut { at_ms });
    Ok(())
}

/// A sign-out that lies in the future was noted before the clock was set back, and tells nothing.
pub fn has_happened_since(view: &mut View, since_ms: i64) -> Ruling<bool> {
    let latest = view.get::<SignOut>(&Key::new(kind::SIGN_OUT))?;
    Ok(latest.is_some_and(|latest| since_ms < latest.at_ms && latest.at_ms <= view.now()))
}
