//! What follows a transaction that did not complete: finding out whether it landed all the same,
//! and running its calls again so that one bad call fails alone.

use std::rc::Rc;

use super::Db;
use super::call::{Access, Request};
use super::commit::Provisional;
use crate::engine::batch::rule;
use crate::engine::limits::RECONNECT_PAUSE_MS;
use crate::engine::plan::LateRead;
use crate::engine::stamp::{Evidence, Verdict};
use crate::engine::{Code, Error};
use crate::host::Alarm;
use crate::host::time::{self, Timer};
use crate::store::Mode;

impl Db {
    /// For a transaction that failed with `error`. Calls run again only if it cannot have landed.
    pub(super) fn rerun_or_reject(self: &Rc<Self>, mut calls: Vec<Request>, error: Error) {
        if error.code.is_final() {
            self.end(error.clone());
        }
        // Only `check_landed` makes a STORAGE error without the browser's own behind it.
        let is_unknown = error.code == Code::Storage && error.cause.is_none();
        let reruns = match &mut calls[..] {
            _ if self.end.get().is_some() || is_unknown => false,
            _ if self.is_interrupted.get() => true,
            [only] if only.is_retry => false,
            [only] => {
                only.is_retry = true;
                only.is_alone = true;
                match error.code {
                    Code::QuotaExceeded => matches!(only.access, Access::Tidy | Access::MostlyRead),
                    Code::Storage | Code::Aborted => true,
                    _ => false,
                }
            }
            several => {
                several.iter_mut().for_each(|call| call.is_alone = true);
                true
            }
        };
        if !reruns {
            let error = self.end.get().unwrap_or(&error);
            return calls
                .into_iter()
                .for_each(|call| call.finish(Err(error.clone())));
        }
        self.reconnect_after(&error);
        if error.code == Code::QuotaExceeded && calls.len() == 1 {
            calls.insert(0, self.spend_ballast());
        }
        self.backlog.borrow_mut().put_back(calls);
        self.watch_for_busy();
    }

    /// Safari's connections can fail every request without ever saying that they closed.
    pub(super) fn reconnect_after(&self, error: &Error) {
        if error.code == Code::Storage {
            self.is_trusted.set(false);
            self.connection.disconnect();
        }
    }

    /// For a transaction that failed after its commit was sent. `Ok` if it landed.
    pub(super) async fn check_landed(
        self: &Rc<Self>,
        provisional: &Provisional,
        error: Error,
    ) -> Result<(), Error> {
        let (Some(evidence), Code::Storage | Code::Aborted) = (&provisional.evidence, error.code)
        else {
            return Err(error);
        };
        let deadline_ms = time::deadline_ms(self.settings.busy_timeout_ms);
        let verdict = loop {
            match self.read_verdict(evidence, &provisional.reads).await {
                Ok(verdict) => break verdict,
                Err(error) if error.code.is_final() => return Err(error),
                Err(_) if time::steady_ms() >= deadline_ms || self.end.get().is_some() => {
                    break Verdict::Unknown;
                }
                Err(error) => {
                    self.reconnect_after(&error);
                    Alarm::new()
                        .wait_until(time::deadline_ms(RECONNECT_PAUSE_MS))
                        .await
                }
            }
        };
        self.is_interrupted.set(false);
        match verdict {
            Verdict::Landed => Ok(()),
            Verdict::NotLanded => Err(error),
            Verdict::Unknown => {
                // The batch may hold claims that nobody will settle.
                self.renew_session();
                let message = "The connection was lost during the commit, and whether it landed \
                               cannot be told. Only a call with a ref is safe to repeat.";
                Err(Error::new(Code::Storage, message))
            }
        }
    }

    async fn read_verdict(
        &self,
        evidence: &Evidence,
        reads: &[LateRead],
    ) -> Result<Verdict, Error> {
        let transaction = self.begin(Mode::Read).await?;
        let blocked = transaction.clone();
        let give_up = move |_| _ = blocked.abort(Error::new(Code::Busy, ""));
        let _timer = Timer::new(self.settings.busy_timeout_ms, Box::new(give_up));
        let evidence = evidence.clone();
        let rules = [rule(move |tx| evidence.verdict(tx))];
        let batch = self.prefetch(&transaction, &rules).await?;
        let (mut results, _) = self.decide(&transaction, &rules, batch, None).await?;
        // The lost connection may have taken the answers to the late reads with it.
        transaction.read_late(reads).await?;
        let verdict = results
            .pop()
            .transpose()?
            .and_then(|reply| reply.downcast().ok());
        Ok(verdict.map_or(Verdict::Unknown, |verdict| *verdict))
    }
}
