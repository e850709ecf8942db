//! Stamps tell whether a cohort landed when the connection was lost after its commit was sent.
//!
//! A cohort stamps one record that it writes anyway, so this costs no request.

use super::codec::codec;
use crate::engine::limits::STAMPS_KEPT;
use crate::engine::{Key, Ruling, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Random, one for each handle.
    pub writer: u32,
    pub cohort: u32,
}

codec! { struct Stamp { writer, cohort } }

/// Where a cohort left its stamp, and the stamps that it found there.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(crate) key: Key,
    pub(crate) stamp: Stamp,
    pub(crate) earlier: Vec<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Landed,
    NotLanded,
    /// So many other handles have written since that the stamp may have been pushed out.
    Unknown,
}

impl Evidence {
    /// The record's stamps once the cohort lands: the latest of each writer, newest first.
    pub(crate) fn stamps(&self) -> Vec<Stamp> {
        let mut stamps = self.earlier.clone();
        stamps.retain(|stamp| stamp.writer != self.stamp.writer);
        stamps.insert(0, self.stamp);
        stamps.truncate(STAMPS_KEPT);
        stamps
    }

    pub fn verdict(&self, view: &mut View) -> Ruling<Verdict> {
        let stamps = view
            .envelope(&self.key)?
            .map(|envelope| envelope.stamps())
            .unwrap_or_default();
        // Stamps leave oldest first, so ours cannot have left while an earlier one remains.
        let none_pushed_out =
            stamps.len() < STAMPS_KEPT || stamps.iter().any(|stamp| self.earlier.contains(stamp));
        Ok(if stamps.contains(&self.stamp) {
            Verdict::Landed
        } else if none_pushed_out {
            Verdict::NotLanded
        } else {
            Verdict::Unknown
        })
    }
}
