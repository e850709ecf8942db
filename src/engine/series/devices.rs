//! How a series treats the device field of a store that has a head office. See [`device`].

use super::definition::{Place, Series, When};
use super::issue::Issue;
use super::records::Address;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::device;
use crate::engine::counters::key_value::position;
use crate::engine::counters::table;
use crate::engine::store::kind;
use crate::engine::sync::tie;
use crate::engine::text::folding::quote;
use crate::engine::time::calendar::Day;
use crate::engine::{Error, Part, Ruling, Stop, View};

impl Series {
    /// Refuses a series in which two devices would draw the same numbers. `field` is the device field.
    pub fn check_devices_apart(&self, field: &str) -> Result<(), Error> {
        if self.options.ranges || position(&self.options.by, field).is_some() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "Every device would draw the same numbers from the series {}. Put {} in by, so that each \
             counts for itself, or set ranges: true, so that they share one count. If the series has \
             been used, give the new one another name.",
            quote(&self.name),
            quote(field)
        )))
    }

    /// Like `place`, for a call that draws numbers or prepares to. The key is this device's own.
    pub(crate) fn own_place(
        &self,
        view: &mut View,
        key: &[Part],
        when: &When,
        intent: Intent,
    ) -> Ruling<(Place, Day)> {
        if let Some(tie) = tie::for_drawing(view)? {
            self.check_devices_apart(&tie.field)?;
        } else if device::left_out(key).is_none() {
            return self.place(view, key, when, intent);
        }
        let own = device::own_key(view, &self.options.by, key)?;
        let (mut place, day) = self.place(view, &own, when, intent)?;
        // Before it had a head office, the store may have written its number as "03". The series would
        // refuse 3 as too like that, so the known spelling goes on.
        if let Some(index) = device::left_out(key) {
            self.want_tip(view, &own);
            let counter = table::counter_key(&self.stem(kind::SERIES, &place));
            if view.envelope(&counter)?.is_none() {
                table::want_witness(view, &self.stem(kind::SERIES, &place));
                let known = self.known_key(view, &own)?;
                place.key = device::with(&own, index, known[index].clone());
            }
        }
        Ok((place, day))
    }

    /// The counter of an issue. A repeat draws nothing, so it passes even if the store may not draw.
    pub(super) fn place_of_issue(&self, view: &mut View, call: &Issue) -> Ruling<(Place, Day)> {
        let placed = self.own_place(view, &call.key, &call.when(), Intent::Write);
        if let (Err(Stop::Failure(_)), Some(reference)) = (&placed, &call.reference)
            && let Some(address) = view.get::<Address>(&self.ref_key(reference))?
        {
            return self.place(view, &address.place.key, &call.when(), Intent::Write);
        }
        placed
    }
}
