//! Calls that have not yet entered a transaction, in call order.

use std::collections::VecDeque;

use super::call::{Access, Request};
use crate::engine::batch::Rule;
use crate::engine::limits::BATCH_CALLS;
use crate::store::Mode;

#[derive(Default)]
pub(super) struct Backlog {
    pub calls: VecDeque<Request>,
    /// When a batch last got through. Waiting in a moving line is not being blocked.
    pub progress_ms: i64,
}

impl Backlog {
    /// The transaction that the next batch needs.
    pub fn mode(&self) -> Mode {
        match self.calls.front() {
            Some(call) if call.access == Access::Hold => return Mode::WriteAll,
            Some(call) if call.only_deletes => return Mode::Delete,
            _ => {}
        }
        let mut batch = self.calls.iter().take(self.batch_size(Mode::Write));
        if batch.any(|call| call.access.writes()) {
            Mode::Write
        } else {
            Mode::Read
        }
    }

    /// The first step of each call that `seal` would take now.
    pub fn rules(&self, mode: Mode) -> Vec<Rule> {
        let batch = || self.calls.iter().take(self.batch_size(mode));
        let (leading, trailing) = (
            batch().filter(|call| !call.is_trailing),
            batch().filter(|call| call.is_trailing),
        );
        leading
            .chain(trailing)
            .filter_map(|call| call.steps.first().cloned())
            .collect()
    }

    pub fn seal(&mut self, mode: Mode, now_ms: i64) -> Vec<Request> {
        self.progress_ms = now_ms;
        let (mut batch, mut trailing) = (Vec::new(), Vec::new());
        for _ in 0..self.batch_size(mode) {
            match self.calls.pop_front() {
                Some(call) if call.is_trailing => trailing.push(call),
                call => batch.extend(call),
            }
        }
        batch.append(&mut trailing);
        batch
    }

    pub fn put_back(&mut self, calls: Vec<Request>) {
        calls
            .into_iter()
            .rev()
            .for_each(|call| self.calls.push_front(call));
    }

    /// Since when the oldest call has been blocked.
    pub fn blocked_since_ms(&self) -> Option<i64> {
        self.calls
            .front()
            .map(|call| call.since_ms.max(self.progress_ms))
    }

    fn batch_size(&self, mode: Mode) -> usize {
        let mut has_write = false;
        for (index, call) in self.calls.iter().take(BATCH_CALLS).enumerate() {
            let fits = match call.access {
                Access::Hold => mode == Mode::WriteAll,
                Access::Read => true,
                Access::MostlyRead => mode != Mode::Delete,
                Access::Scan => !has_write,
                Access::Write | Access::Tidy => {
                    mode != Mode::Read && (mode != Mode::Delete || call.only_deletes)
                }
            };
            if !fits || call.is_alone {
                return if fits && index == 0 { 1 } else { index };
            }
            has_write |= call.access.writes() || call.access == Access::MostlyRead;
        }
        self.calls.len().min(BATCH_CALLS)
    }
}
