//! The keys that a series has used, indexed by their folded text. Once a key has printed a certain
//! way, any other key that prints the same is refused. So `find` can ignore letter case, and a key's
//! value can hold a separator.

use std::rc::Rc;

use crate::engine::counters::definition::Intent;
use crate::engine::counters::device;
use crate::engine::counters::key_value::{describe, prefix, without_lookalikes};
use crate::engine::series::definition::Series;
use crate::engine::store::codec::codec;
use crate::engine::store::kind;
use crate::engine::store::locale::Locale;
use crate::engine::text::folding::{fold, quote};
use crate::engine::{Code, Error, Key, Part, Record, Ruling, View};

/// How a key or one of its values was first written. Under `["nk", series, signature]` the record
/// holds the key's values, or none if an imported text of an older format has that signature. Under
/// `["nf", series, field, folded value]` it holds that one value.
pub(crate) struct KnownKey(pub Vec<Part>);

codec! { struct KnownKey { 0 } }

impl Record for KnownKey {}

impl Series {
    pub(crate) fn want_known_key(&self, view: &mut View, key: &[Part]) {
        for (record, _) in self.known_key_records(key, view.locale()) {
            view.want(&record);
        }
        if let Some(record) = self.usual_signature_key(key, view.locale()) {
            view.want(&record);
        }
    }

    /// Refuses a key that could be taken for a known one. A write also makes the key known.
    pub(crate) fn claim_key(&self, view: &mut View, key: &[Part], intent: Intent) -> Ruling<()> {
        if let Some(record) = self.usual_signature_key(key, view.locale()) {
            // Earlier releases accepted both a key and its lookalike, so a key that is already known
            // stays usable.
            let signature = self.format.signature(key, view.locale());
            let is_known = self.key_signed(view, &signature)?.is_some();
            match view.get::<KnownKey>(&record)? {
                Some(known) if known.0 != key && !is_known => {
                    return Err(self.alike(key, &known.0).into());
                }
                None if intent == Intent::Write => view.put(record, KnownKey(key.into())),
                _ => {}
            }
        }
        for (record, values) in self.known_key_records(key, view.locale()) {
            match view.get::<KnownKey>(&record)? {
                Some(known) if known.0 != values => {
                    return Err(self.alike(values, &known.0).into());
                }
                None if intent == Intent::Write => view.put(record, KnownKey(values.into())),
                _ => {}
            }
        }
        Ok(())
    }

    /// The leading values of a key as the series spells them, if it knows them in another letter
    /// case or, for a whole key, with other padding or other digits.
    pub fn known_key(&self, view: &mut View, key: &[Part]) -> Ruling<Vec<Part>> {
        let (locale, mut known) = (view.locale(), key.to_vec());
        self.want_known_key(view, key);
        if key.len() == self.options.by.len() && device::left_out(key).is_none() {
            let usual = without_lookalikes(key);
            let fold = |field, values: &[Part]| self.format.fold_value(field, values, locale);
            let has_same_values = |other: &[Part]| {
                let other = without_lookalikes(other);
                !other.is_empty()
                    && (0..key.len()).all(|field| fold(field, &usual) == fold(field, &other))
            };
            for values in [key, &usual] {
                let whole = self.key_signed(view, &self.format.signature(values, locale))?;
                if let Some(whole) = whole.filter(|whole| has_same_values(&whole.0)) {
                    return Ok(whole.0.clone());
                }
            }
        }
        for (field, value) in known.iter_mut().enumerate() {
            if let Part::Text(_) = value
                && let Some(spelling) =
                    view.get::<KnownKey>(&self.value_key(field, value, locale))?
                && let Some(first) = spelling.0.first()
            {
                *value = first.clone();
            }
        }
        Ok(known)
    }

    pub(crate) fn key_signed(
        &self,
        view: &mut View,
        signature: &str,
    ) -> Ruling<Option<Rc<KnownKey>>> {
        match self.options.by.is_empty() {
            true => Ok(Some(Rc::new(KnownKey(Vec::new())))),
            false => view.get(&self.signature_key(signature)),
        }
    }

    pub(crate) fn signature_key(&self, signature: &str) -> Key {
        prefix(kind::KEY_SPELLING, &self.name, &[]).text(signature)
    }

    pub(crate) fn value_key(&self, field: usize, value: &Part, locale: &dyn Locale) -> Key {
        let folded = fold(&format!("{value}"), locale);
        prefix(kind::VALUE_SPELLING, &self.name, &[])
            .number(field as i64)
            .text(&folded)
    }

    pub(crate) fn alike(&self, values: &[Part], known: &[Part]) -> Error {
        let cause = match known {
            [] => "prints like an imported text of an older format. Use another key".into(),
            _ => format!(
                "is too like {}, which is in use: they differ only in letter case, spacing, \
                 padding or the script of their digits, or in where a separator falls. Use the key \
                 that is in use",
                describe(known)
            ),
        };
        let (key, name) = (describe(values), quote(&self.name));
        Error::new(
            Code::Conflict,
            format!("In the series {name}, the key {key} {cause}, or a series with another name."),
        )
    }

    /// A key with lookalikes also takes the signature that it would have without them, so that "３"
    /// and 3 cannot each get a counter. `None` for any other key.
    fn usual_signature_key(&self, key: &[Part], locale: &dyn Locale) -> Option<Key> {
        let usual = without_lookalikes(key);
        (usual != key).then(|| self.signature_key(&self.format.signature(&usual, locale)))
    }

    fn known_key_records<'a>(
        &self,
        key: &'a [Part],
        locale: &dyn Locale,
    ) -> Vec<(Key, &'a [Part])> {
        let mut records = Vec::new();
        for (field, value) in key.iter().enumerate() {
            if let Part::Text(_) = value {
                records.push((
                    self.value_key(field, value, locale),
                    std::slice::from_ref(value),
                ));
            }
        }
        if !key.is_empty() {
            records.push((self.signature_key(&self.format.signature(key, locale)), key));
        }
        records
    }
}
