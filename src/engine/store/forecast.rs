//! Guesses what a cohort will read, so that one round usually fetches it all.
//!
//! The calls are rehearsed on records as earlier cohorts left them. Those records only choose what
//! to fetch: no decision ever rests on them.

use super::cohort::{Cohort, Rule, rehearse};
use super::header;
use super::view::{Fetched, Records, Slot, Wants};
use crate::engine::Env;
use crate::engine::limits::FORECAST_RECORDS;

#[derive(Default)]
pub struct Forecast(Fetched);

impl Forecast {
    pub fn wants(&self, rules: &[Rule], env: &Env) -> Wants {
        let mut wants = Wants::default();
        wants.keys.insert(header::key().clone(), Slot::Absent);
        rehearse(rules, env, &self.0, &Records::new(), &mut wants, true);
        wants
    }

    pub fn learn(&mut self, cohort: &Cohort) {
        let records = &mut self.0.records;
        // Early, so that the cohort's own records find room.
        if records.len() >= FORECAST_RECORDS / 2 {
            records.clear();
        }
        for (key, slot) in cohort.fetched.records.iter().chain(&cohort.effects.writes) {
            match slot {
                // Users' values may be large, and lead to no other record.
                Slot::Present(envelope) if envelope.value.is_none() && envelope.is_decoded() => {
                    if let Some(known) = records.get_mut(key) {
                        *known = slot.clone();
                    } else if records.len() < FORECAST_RECORDS {
                        records.insert(key.clone(), slot.clone());
                    }
                }
                _ => {
                    if let Some(known) = records.get_mut(key) {
                        *known = Slot::Absent;
                    }
                }
            }
        }
    }
}
