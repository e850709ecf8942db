//! How a commit ended, and finding that out when its answer was lost with the connection.

use super::call::{Access, Call};
use super::connector::Connector;
use super::decider::{Conditions, Decider, rules_of};
use crate::engine::limits::RECONNECT_PAUSE_MS;
use crate::engine::store::deferred::DeferredRead;
use crate::engine::store::stamp::{Evidence, Verdict};
use crate::engine::{Code, Error};
use crate::platform::Alarm;
use crate::platform::store::Mode;
use crate::platform::time::{self, Timer};

#[derive(Clone)]
pub(super) enum Outcome {
    Committed,
    RolledBack(Error),
    /// The commit may or may not have landed, so its calls must not run again.
    Unknown,
}

impl Outcome {
    pub fn into_result(self) -> Result<(), Error> {
        match self {
            Self::Committed => Ok(()),
            Self::RolledBack(error) => Err(error),
            Self::Unknown => Err(Self::doubt()),
        }
    }

    pub fn doubt() -> Error {
        let message = "The connection was lost during the commit, and whether it landed cannot be \
                       told. Only a call with a ref is safe to repeat.";
        Error::new(Code::Storage, message).in_doubt()
    }
}

/// Finds out whether a cohort committed, by looking in the head for its stamp: the id that the cohort
/// stored there with its writes.
pub(super) struct StampSearch<'a> {
    pub connector: &'a Connector,
    pub decider: &'a Decider,
    pub timeout_ms: i64,
    pub evidence: &'a Evidence,
    /// The cohort's deferred reads are made again, since the lost connection may have taken their answers with it.
    pub reads: &'a [DeferredRead],
}

impl StampSearch<'_> {
    /// `error` is what the transaction failed with after its commit was sent.
    pub async fn outcome(&self, error: Error) -> Outcome {
        let deadline_ms = time::deadline_ms(self.timeout_ms);
        loop {
            match self.read_verdict().await {
                Ok(Verdict::Landed) => return Outcome::Committed,
                Ok(Verdict::NotLanded) => return Outcome::RolledBack(error),
                Ok(Verdict::Unknown) => return Outcome::Unknown,
                Err(error) if error.code == Code::StoreLost => return Outcome::RolledBack(error),
                Err(error)
                    if matches!(error.code, Code::Closed | Code::NewerFormat)
                        || time::steady_ms() >= deadline_ms =>
                {
                    return Outcome::Unknown;
                }
                Err(error) => {
                    reconnect_after(self.connector, self.decider, &error);
                    Alarm::new()
                        .wait_until(time::deadline_ms(RECONNECT_PAUSE_MS))
                        .await;
                }
            }
        }
    }

    async fn read_verdict(&self) -> Result<Verdict, Error> {
        let transaction = self.connector.begin(Mode::Read).await?;
        let blocked = transaction.clone();
        let give_up = move || _ = blocked.abort(Error::new(Code::Busy, ""));
        let _timer = Timer::new(self.timeout_ms, Box::new(give_up));
        let evidence = self.evidence.clone();
        let chunks = Call::new("", Access::Read, move |view| evidence.verdict(view))
            .0
            .chunks;
        let cohort = self
            .decider
            .prefetch(&transaction, &rules_of(&chunks))
            .await?;
        let (mut results, _) = self
            .decider
            .decide(&transaction, &chunks, cohort, Conditions::READING)
            .await?;
        transaction.read_deferred(self.reads).await?;
        let verdict = results
            .pop()
            .transpose()?
            .and_then(|reply| reply.downcast().ok());
        Ok(verdict.map_or(Verdict::Unknown, |verdict| *verdict))
    }
}

/// Drops the connection after a storage error, so that the next transaction makes a new one. In Safari a
/// connection can fail every request without ever reporting that it has closed.
pub(super) fn reconnect_after(connector: &Connector, decider: &Decider, error: &Error) {
    if error.code == Code::Storage {
        decider.is_trusted.set(false);
        connector.connection.disconnect();
    }
}
