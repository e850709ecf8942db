//! Where a key's chain is stored.
//!
//! Different series may spell the same till as `1`, `"01"` or `"１"`, and must still share one chain. A
//! chain is stored under the key as its first link spelled it. If that spelling is not the usual form
//! (see `usual_key`), a record under the usual form points to it.

use super::link::ChainHead;
use crate::engine::counters::key_value::usual_key;
use crate::engine::counters::table;
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::fold;
use crate::engine::{Key, Part, Record, Ruling, View};

/// Stored under `["ck", chain, ...usual form]`: the key that the chain lies under.
struct FirstKey(Vec<Part>);

codec! { struct FirstKey { 0 } }

impl Record for FirstKey {}

/// The prefix of the storage keys of a chain's records of one `kind`. Text values are folded, so that
/// letter case and spacing make no difference.
pub(super) fn stem(kind: &str, chain: &str, key: &[Part], locale: &dyn Locale) -> Key {
    let add = |stem: Key, value: &Part| match value {
        Part::Text(text) => stem.text(&fold(text, locale)),
        Part::Number(number) => stem.number(*number),
    };
    key.iter().fold(Key::new(kind).text(chain), add)
}

/// The spelling of a complete `key` under which its chain is stored, or will be. If the chain is
/// stored under the spelling given, only the chain's head is read.
pub(super) fn stored_key(view: &mut View, chain: &str, key: &[Part]) -> Ruling<Vec<Part>> {
    let locale = view.locale();
    let head_stem = |key: &[Part]| stem(kind::CHAIN, chain, key, locale);
    if key.is_empty()
        || view
            .envelope(&table::counter_key(&head_stem(key)))?
            .is_some()
    {
        return Ok(key.into());
    }
    let usual = usual_key(key, locale);
    let pointer = stem(kind::CHAIN_KEY, chain, &usual, locale);
    view.want(&pointer);
    let has_usual_chain = table::load::<ChainHead>(view, &head_stem(&usual))?.is_some();
    Ok(match view.get::<FirstKey>(&pointer)? {
        _ if has_usual_chain => usual,
        Some(first) => first.0.clone(),
        None => key.into(),
    })
}

/// Lets the other forms of `key` find the chain that is about to begin under it.
pub(super) fn note_first_key(view: &mut View, chain: &str, key: &[Part]) {
    let locale = view.locale();
    let pointer = |key: &[Part]| stem(kind::CHAIN_KEY, chain, key, locale);
    let usual = pointer(&usual_key(key, locale));
    if usual != pointer(key) {
        view.put(usual, FirstKey(key.into()));
    }
}
