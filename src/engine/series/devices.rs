//! How a series treats the device field of a store that has a head office. See [`device`].

use super::definition::{Place, Series, When};
use super::find::{Located, Locator};
use super::issue::Issue;
use super::records::Address;
use crate::engine::counters::definition::Intent;
use crate::engine::counters::device;
use crate::engine::counters::key_value::{position, prefix};
use crate::engine::counters::table;
use crate::engine::store::kind;
use crate::engine::sync::{skips, tie};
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
        if intent == Intent::Write {
            skips::apply_waiting(view, self)?;
        }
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

    /// The values of the device field, which lies at `index`, in this series' counters.
    pub(crate) fn devices(&self, view: &mut View, index: usize) -> Ruling<Vec<Part>> {
        device::devices_under(view, prefix(kind::SERIES, &self.name, &[]), index)
    }

    /// The keys that the leading values `key` name, as the series spells them and in storage order. If
    /// the device field is left out, there is one for each device.
    pub fn keys_named(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Vec<Part>>> {
        let Some(index) = device::left_out(key) else {
            return Ok(vec![self.known_key(view, key)?]);
        };
        let (devices, mut keys) = (self.devices(view, index)?, Vec::new());
        for device in &devices {
            self.want_known_key(view, &device::with(key, index, device.clone()));
        }
        for device in devices {
            let known = self.known_key(view, &device::with(key, index, device.clone()))?;
            // A key that is known under another spelling of the device comes in that spelling's turn.
            if known.get(index) == Some(&device) {
                keys.push(known);
            }
        }
        Ok(keys)
    }

    /// Finds a document by parts whose `key` leaves out the device at `index`. The store's own number
    /// comes first. Among the other devices, only one may have the document.
    pub(super) fn locate_on_any_device(
        &self,
        view: &mut View,
        which: &Locator,
        (key, index): (&[Part], usize),
    ) -> Ruling<Located> {
        if let Some((_, own)) = device::field_in(view, &self.options.by)?
            && let Some(located) = self.locate(view, &which.under(device::with(key, index, own)))?
        {
            return Ok(Some(located));
        }
        let (mut located, mut outcome): (Located, _) = (None, Ok(()));
        for key in self.keys_named(view, key)? {
            match (self.locate(view, &which.under(key)), &located) {
                // The loop goes on after a miss, so that one round serves every device.
                (Err(Stop::Miss), _) => outcome = Err(Stop::Miss),
                (Ok(Some((_, other))), Some((_, first))) => {
                    return Err(Error::invalid(format!(
                        "Both {} and {} have that number, so give key.{}.",
                        quote(&first.document.text),
                        quote(&other.document.text),
                        self.options.by[index]
                    ))
                    .into());
                }
                (found, _) => located = found?.or(located),
            }
        }
        outcome.map(|()| located)
    }
}

impl Locator {
    /// The key, if the document is named by its parts.
    pub(super) fn key(&self) -> Option<&[Part]> {
        match self {
            Self::Parts { key, .. } => Some(key),
            Self::Whole { parts, .. } => parts.key(),
            Self::Text(_) | Self::Ref(_) => None,
        }
    }

    /// The same locator with another key.
    fn under(&self, other: Vec<Part>) -> Self {
        let mut copy = self.clone();
        match &mut copy {
            Self::Parts { key, .. } => *key = other,
            Self::Whole { parts, .. } => **parts = parts.under(other),
            Self::Text(_) | Self::Ref(_) => {}
        }
        copy
    }
}
