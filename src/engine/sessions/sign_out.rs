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

/// Stores a sign-out. Its time is stored too, so that an `open` which was called earlier, but has yet to
/// read the header, can tell that it was signed out.
pub fn note(view: &mut View) -> Ruling<()> {
    let (at_ms, token) = (view.now(), view.random());
    view.set_addition::<Header>(header::key(), Feature::SIGN_OUT, Some(&token))?;
    view.put(Key::new(kind::SIGN_OUT), SignOut { at_ms });
    Ok(())
}

/// Whether a sign-out was stored after `since_ms`. One dated in the future is ignored, since it was
/// stored before the clock was set back.
pub fn has_happened_since(view: &mut View, since_ms: i64) -> Ruling<bool> {
    let latest = view.get::<SignOut>(&Key::new(kind::SIGN_OUT))?;
    Ok(latest.is_some_and(|latest| since_ms < latest.at_ms && latest.at_ms <= view.now()))
}
