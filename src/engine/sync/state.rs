//! How a store stands with head office, for the app and for the loop that sends.

use super::contact::{Contact, Failure};
use super::log::Log;
use super::tie::{self, Standing};
use crate::engine::series::is_clock_disputed;
use crate::engine::store::definitions::{self, Kind};
use crate::engine::store::header;
use crate::engine::text::folding::quote;
use crate::engine::{Code, Error, Ruling, View};

#[derive(Clone, Debug)]
pub struct State {
    pub store_id: String,
    /// The latest number that the store has taken.
    pub device: Option<i64>,
    /// Whether the store waits for its first number, or for a new one.
    pub needs_number: bool,
    pub is_backfilling: bool,
    pub length: i64,
    pub unsent: i64,
    pub last_contact_at_ms: Option<i64>,
    pub problem: Option<Problem>,
    pub contact: Contact,
    /// The names of the stored series.
    pub series: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Failed(Failure),
    Clock,
    Outdated,
    Retired,
}

impl State {
    pub fn read(view: &mut View) -> Ruling<Self> {
        let (tie, contact, log) = (tie::get(view)?, Contact::get(view)?, Log::get(view)?);
        let standing = tie.as_ref().map(|tie| tie.standing);
        let is_backfilling = log.backfilling_after.is_some();
        // The app is told of the problem that stops the most.
        let problem = [
            (standing == Some(Standing::Retired)).then_some(Problem::Retired),
            is_clock_disputed(view)?.then_some(Problem::Clock),
            contact.failure.map(Problem::Failed),
            (view.app_version().unwrap_or(1) <= contact.outdated_through)
                .then_some(Problem::Outdated),
        ];
        Ok(Self {
            store_id: header::get(view)?.store_id.clone(),
            device: tie.map(|tie| tie.device),
            needs_number: standing.is_none_or(|standing| standing == Standing::Unnumbered),
            is_backfilling,
            length: log.length,
            // The backfill has not counted what it has yet to log, but 0 would say that all is sent.
            unsent: (log.length - contact.received).max(is_backfilling.into()),
            last_contact_at_ms: contact.heard_at_ms,
            problem: problem.into_iter().flatten().next(),
            contact,
            series: (definitions::get(view)?.all(Kind::Series))
                .map(|series| series.name.clone())
                .collect(),
        })
    }

    /// Whether an exchange has more to do than to say that the device is there.
    pub fn has_work(&self) -> bool {
        self.needs_number || self.unsent > 0
    }

    pub fn has_failed(&self) -> bool {
        self.contact.failure.is_some()
    }
}

/// The first rule of `connect`. It checks the device field, and keeps the app's version for the handles
/// that a plain `open` gives.
pub fn enter(view: &mut View, field: &str) -> Ruling<()> {
    if let Some(mut tie) = tie::get(view)? {
        if tie.field != field {
            let stored = quote(&tie.field);
            let message =
                format!("This store was connected with the deviceField {stored}, so pass that.");
            return Err(Error::new(Code::Conflict, message).into());
        }
        if let Some(version) = view.app_version().filter(|&version| version != tie.version) {
            tie.version = version;
            tie::put(view, &tie)?;
        }
    }
    Ok(())
}

impl Problem {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed(Failure::Offline) => "offline",
            Self::Failed(Failure::SignedOut) => "signedOut",
            Self::Failed(Failure::Server) => "server",
            Self::Clock => "clock",
            Self::Outdated => "outdated",
            Self::Retired => "retired",
        }
    }
}
