//! The fields that a record, a job or a definition has gained from a feature. They stay bytes
//! until they are asked for, so a build keeps those that it does not know.

use super::codec::{Codec, Reader, codec, decode, encode};
use super::feature::Feature;
use super::header;
use super::record::damaged;
use crate::engine::{Error, Key, Ruling, View};

/// Holds at most one addition for each feature.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Additions(Vec<(Feature, Vec<u8>)>);

codec! { struct Additions { 0 } }

impl Additions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Decodes the addition for `feature`. If its bytes are damaged, the error names the
    /// record `holder`.
    pub fn get<T: Codec>(&self, feature: Feature, holder: &Key) -> Result<Option<T>, Error> {
        let Some((_, bytes)) = self.0.iter().find(|(known, _)| *known == feature) else {
            return Ok(None);
        };
        decode(bytes).map(Some).ok_or_else(|| damaged(holder))
    }

    /// Sets an addition, and lists its feature in the header so that a build which must know the feature
    /// cannot overlook it.
    pub fn set(&mut self, view: &mut View, feature: Feature, value: &impl Codec) -> Ruling<()> {
        header::use_feature(view, feature)?;
        self.insert(feature, encode(value));
        Ok(())
    }

    pub fn remove(&mut self, feature: Feature) {
        self.0.retain(|(known, _)| *known != feature);
    }

    /// Gives this holder the same addition for `feature` as `other` has, or none if `other` has none.
    pub(crate) fn copy_from(&mut self, other: &Self, feature: Feature) {
        match other.0.iter().find(|(known, _)| *known == feature) {
            Some((_, bytes)) => self.insert(feature, bytes.clone()),
            None => self.remove(feature),
        }
    }

    pub(crate) fn insert(&mut self, feature: Feature, bytes: Vec<u8>) {
        self.remove(feature);
        let index = self.0.partition_point(|(known, _)| *known < feature);
        self.0.insert(index, (feature, bytes));
    }

    /// Writes nothing when there are no additions, so that they take no space in a record that has none.
    pub(crate) fn write_if_any(&self, bytes: &mut Vec<u8>) {
        if !self.is_empty() {
            self.write(bytes);
        }
    }

    /// Reads the rest of a record's bytes as its additions. Gives `None` if those bytes are damaged.
    pub(crate) fn read_to_end(reader: &mut Reader) -> Option<Self> {
        if reader.rest()?.is_empty() {
            return Some(Self::default());
        }
        let additions = Self::read(reader);
        reader.rest()?.is_empty().then_some(additions)
    }
}
