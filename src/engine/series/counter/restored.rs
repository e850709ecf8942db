//! What a restore does to a series' counters.

use super::span_log::{Cause, Log, Span};
use super::state::Counter;
use crate::engine::store::kind;
use crate::engine::store::record::damaged;
use crate::engine::store::view::Hit;
use crate::engine::{Key, Ruling, View};

/// Removes the unused ranges and the unanswered request from each counter among `hits`, since the
/// store that was backed up may have used them since. The grants stay in the log, so the same ranges
/// cannot be granted again.
pub fn drop_ranges(view: &mut View, hits: &[Hit]) -> Ruling<()> {
    let mut holders = Vec::new();
    for hit in hits.iter().filter(|hit| hit.key.last_number() == Some(0)) {
        let grants = &hit.read::<Counter>()?.grants;
        if !grants.held.is_empty() || grants.request.is_some() {
            view.want(&hit.key);
            holders.push(&hit.key);
        }
    }
    for key in holders {
        let mut counter = Counter::clone(&*view.require(key)?);
        let mut parts = key.parts();
        parts.pop();
        let stem = parts
            .iter()
            .skip(1)
            .fold(Key::new(kind::SPAN_LOG), Key::part);
        let mut log = Log {
            stem,
            segments: &mut counter.segments,
        };
        // A range that arrived late lies below `through`. Once it is no longer held, `audit` would
        // report its numbers as missing, so log them as issued elsewhere.
        for range in std::mem::take(&mut counter.grants.held) {
            range.check().map_err(|_| damaged(key))?;
            let to = range.to.min(counter.through);
            log.append(view, Span::new(range.from, to, Cause::Elsewhere))?;
        }
        counter.grants.request = None;
        view.put(key.clone(), counter);
    }
    Ok(())
}
