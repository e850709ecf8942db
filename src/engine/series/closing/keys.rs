//! Which keys of a series a closing counts and seals.
//!
//! A closing covers the keys that agree with its own in the fields that they share. The device field
//! of a store that has a head office is the exception: every device is covered. Each device has a
//! tally and a coverage of its own, so closings that were made before the tie still count.

use super::count::Count;
use super::coverage::scope_of;
use super::issuing::Closing;
use crate::engine::counters::device::{self, LEFT_OUT};
use crate::engine::counters::key_value::{list, position};
use crate::engine::series::definition::Series;
use crate::engine::text::folding::quote;
use crate::engine::{Error, Part, Ruling, View};

impl Closing {
    /// The shared fields of `series`, as `shared_key` gives them, and a key for each tally.
    pub(super) fn keys_to_count(
        &self,
        view: &mut View,
        series: &Series,
    ) -> Ruling<(Vec<u32>, Vec<Vec<Part>>)> {
        let (fields, key) = self.shared_key(series);
        let is_shared = |(index, _): &(usize, Part)| fields.contains(&(*index as u32));
        let Some((index, own)) = device::field_in(view, &series.options.by)?.filter(is_shared)
        else {
            return Ok((fields, vec![key]));
        };
        let (mut devices, mut keys, mut scopes) = (series.devices(view, index)?, vec![], vec![]);
        devices.push(own);
        for device in devices {
            let key = device::with(&key, index, device);
            // Two spellings of a device share one coverage, so they must share one tally.
            let scope = scope_of(&key, &fields, view.locale());
            if !scopes.contains(&scope) {
                scopes.push(scope);
                keys.push(key);
            }
        }
        Ok((fields, keys))
    }

    /// Whether a new number or an import has brought a device that `count` has no tally for.
    pub(super) fn has_uncounted_device(&self, view: &mut View, count: &Count) -> Ruling<bool> {
        for series in &self.of {
            let (fields, keys) = self.keys_to_count(view, series)?;
            for key in keys {
                let scope = scope_of(&key, &fields, view.locale());
                let mut tallies = count.tallies.iter();
                if !tallies.any(|tally| tally.series.name == series.name && tally.scope == scope) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// The values that `through` seals in `series`.
    pub(super) fn key_to_seal(&self, view: &mut View, series: &Series) -> Ruling<Vec<Part>> {
        let (mut fields, mut key) = self.shared_key(series);
        let device = device::field_in(view, &series.options.by)?.map(|(index, _)| index);
        fields.retain(|&field| Some(field as usize) != device);
        key.truncate(fields.last().map_or(0, |&last| last as usize + 1));
        let mut named = fields.len();
        if let Some(value) = device.and_then(|index| key.get_mut(index)) {
            (*value, named) = (LEFT_OUT, named + 1);
        }
        if named == key.len() {
            return Ok(key);
        }
        Err(Error::invalid(format!(
            "A seal goes by the first fields of a key. So with through, the fields of key must come \
             first in the by of {}, which is {}.",
            quote(&series.name),
            list(&series.options.by)
        ))
        .into())
    }

    /// Gives the indexes, in the `by` of `series`, of the fields that the closing's key shares. Also
    /// gives a key of `series` that has the closing's values at those indexes, and 0 elsewhere.
    fn shared_key(&self, series: &Series) -> (Vec<u32>, Vec<Part>) {
        let (mut fields, mut key) = (Vec::new(), Vec::new());
        for (index, field) in series.options.by.iter().enumerate() {
            let own = position(&self.series.options.by, field);
            let value = own.and_then(|own| self.issue.key.get(own));
            fields.extend(value.map(|_| index as u32));
            key.push(value.cloned().unwrap_or(Part::Number(0)));
        }
        (fields, key)
    }
}
