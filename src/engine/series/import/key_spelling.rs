//! Chooses one spelling for each key, since a ledger may write "Shop", "SHOP" and "shop".

use std::collections::BTreeMap;

use super::rows::{Import, ReadRow};
use crate::engine::limits::ROWS_IMPORTED;
use crate::engine::series::format::known_keys::KnownKey;
use crate::engine::series::records::compact;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{fold, quote};
use crate::engine::{Error, Key, Part, Ruling, View};

/// For each key value, found by its folded text: its spellings, and the votes that each has.
pub(super) type Votes = BTreeMap<Key, Vec<(Part, i64)>>;

/// The weight of a row that is spelt exactly as the format prints it. One such row outvotes
/// any number of others.
const CAREFUL_VOTE: i64 = ROWS_IMPORTED as i64;

impl Import {
    /// `is_careful` says that the row's text has the letter case that the format prints, and
    /// `was_lowered` that the whole text was typed in lower case.
    pub(super) fn vote_on_case(
        &mut self,
        row: &ReadRow,
        is_careful: bool,
        was_lowered: bool,
        locale: &dyn Locale,
    ) {
        let weight = if is_careful { CAREFUL_VOTE } else { 1 };
        for (field, value) in row.place.key.iter().enumerate() {
            let spelling = match value {
                Part::Text(text) if was_lowered => Part::Text(fold(text, locale)),
                Part::Text(_) => value.clone(),
                _ => continue,
            };
            let ballot = self.series.value_key(field, value, locale);
            let votes = self.votes.entry(ballot).or_default();
            match votes.iter_mut().find(|(known, _)| *known == spelling) {
                Some((_, count)) => *count += weight,
                None => votes.push((spelling, weight)),
            }
        }
    }

    /// The spelling of a value that has the most votes. Upper case wins a tie.
    fn elected(&self, ballot: &Key) -> Option<&Part> {
        let votes = self.votes.get(ballot)?;
        let winner = votes.iter().min_by_key(|(value, count)| (-count, value));
        winner.map(|(value, _)| value)
    }

    /// The row's key, in the letter case that the series already knows, or else in the one that has
    /// the most votes.
    pub(super) fn spell(&self, view: &mut View, row: &ReadRow) -> Ruling<Vec<Part>> {
        let series = &*self.series;
        series.want_known_key(view, &row.place.key);
        if let Some(known) = series.key_signed(view, &row.signature)?
            && known.0.len() == row.place.key.len()
        {
            return Ok(known.0.clone());
        }
        if row.is_key_unsure {
            let text = quote(&row.given.text);
            return Err(Error::invalid(format!(
                "{text} splits into a key in more than one way, so the row needs its key."
            ))
            .into());
        }
        let mut key = row.place.key.clone();
        for (field, value) in key.iter_mut().enumerate() {
            if let Part::Text(_) = value {
                let ballot = series.value_key(field, value, view.locale());
                let known = view.get::<KnownKey>(&ballot)?;
                let spelling = known.as_ref().and_then(|known| known.0.first());
                if let Some(spelling) = spelling.or(self.elected(&ballot)) {
                    *value = spelling.clone();
                }
            }
        }
        Ok(key)
    }

    /// Refuses a row whose given key differs from `key`, although the two print alike. For example,
    /// ("a-b", "c") and ("a", "b-c") can print the same text, but must not share a counter.
    pub(super) fn check_key(&self, view: &View, row: &ReadRow, key: &[Part]) -> Result<(), Error> {
        let folded = |value: &Part| compact(&value.to_string(), view.locale());
        let mut pairs = row.place.key.iter().zip(key);
        if row.is_key_given
            && pairs.any(|(own, known)| own != known && folded(own) != folded(known))
        {
            return Err(self.series.alike(&row.place.key, key));
        }
        Ok(())
    }
}
