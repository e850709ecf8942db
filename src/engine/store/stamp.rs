//! Stamps tell whether a cohort landed when the connection was lost after its commit was sent.
//!
//! A cohort leaves its stamp in the head, which it writes anyway, so this costs no request.

use super::codec::codec;
use super::header;
use crate::engine::limits::STAMPS_KEPT;
use crate::engine::{Ruling, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// A random number that stands for one handle.
    pub writer: u32,
    pub cohort: u32,
}

codec! { struct Stamp { writer, cohort } }

/// A cohort's stamp, and the stamps that it found in the head.
#[derive(Clone, Debug)]
pub struct Evidence {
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
    /// The head's stamps once the cohort lands: the latest of each writer, newest first.
    pub(crate) fn stamps(&self) -> Vec<Stamp> {
        let mut stamps = self.earlier.clone();
        stamps.retain(|stamp| stamp.writer != self.stamp.writer);
        stamps.insert(0, self.stamp);
        stamps.truncate(STAMPS_KEPT);
        stamps
    }

    pub fn verdict(&self, view: &mut View) -> Ruling<Verdict> {
        header::get(view)?;
        let stamps = view.stamps();
        // The oldest stamps are dropped first, so this cohort's stamp cannot have been dropped while an
        // earlier one remains.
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
