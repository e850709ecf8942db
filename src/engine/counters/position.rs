//! How far a counter has come, as a number that no call lowers.

use super::table as control;
use crate::engine::chain::Head;
use crate::engine::sequence;
use crate::engine::series::counter::state::Counter;
use crate::engine::store::key::kind;
use crate::engine::{Key, Part, Ruling, View};

/// The position of a sequence that cycles, and so may stand anywhere.
pub const UNORDERED: i64 = i64::MAX;

/// `None` unless `key` is that of a counter or a chain's head. One that has no number yet stands below all others.
pub fn position(view: &mut View, key: &Key) -> Ruling<Option<i64>> {
    if key.last_number() != Some(0) {
        return Ok(None);
    }
    let mut parts = key.parts();
    parts.pop();
    let [Part::Text(kind), Part::Text(name), ..] = &parts[..] else {
        return Ok(None);
    };
    let stem = Key::from_parts(&parts);
    let last = match kind.as_str() {
        kind::SEQUENCE => sequence::position(view, name, &stem)?,
        kind::SERIES => control::load::<Counter>(view, &stem)?.and_then(|counter| counter.last),
        kind::CHAIN => control::load::<Head>(view, &stem)?.map(|head| head.last),
        _ => return Ok(None),
    };
    Ok(Some(last.unwrap_or(i64::MIN)))
}
