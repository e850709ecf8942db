//! `issue`, and what it waits for when its series has a range source.

use std::rc::Rc;

use super::{Supplier, Supplies};
use crate::engine::series::{Issue, Issued, Series};
use crate::engine::{Code, Error, Ruling, View};
use crate::platform::task;
use crate::runtime::commit::{Access, Call, Committer, Joined, Operation, Pending};

pub struct IssueOne {
    pub series: Rc<Series>,
    pub issue: Rc<Issue>,
}

impl Operation for IssueOne {
    type Reply = Issued;

    fn decide(&self, view: &mut View) -> Ruling<Issued> {
        self.series.issue(view, &self.issue)
    }
}

pub fn issue(
    committer: &Committer,
    series: &Rc<Series>,
    issue: Rc<Issue>,
    joined: Option<&Rc<Joined>>,
) -> Pending<Issued> {
    let series = series.clone();
    committer.run_in(
        joined,
        Call::of("series.issue", Access::Write, IssueOne { series, issue }),
    )
}

impl Supplies {
    /// Issues from a series with a range source. If no number is left, the call waits for a range to be
    /// fetched. It waits again if other calls use up that range first.
    pub async fn issue(
        self: &Rc<Self>,
        source: &Rc<Supplier>,
        call: Rc<Issue>,
        joined: Option<&Rc<Joined>>,
    ) -> Result<Issued, Error> {
        loop {
            let exhausted = match issue(&self.committer, &source.series, call.clone(), joined).await
            {
                Err(error) if error.code == Code::Exhausted => error,
                issued => {
                    if let Ok(Issued {
                        balance: Some(balance),
                        ..
                    }) = &issued
                    {
                        self.keep_up(source, balance);
                    }
                    return issued;
                }
            };
            if joined.is_some() {
                // Read the balance in the background. The read cannot start until the caller's
                // transaction ends, so awaiting it here would deadlock.
                let balance = self.read_balance(&source.series, &call.key, call.when());
                let (supplies, source) = (self.clone(), source.clone());
                task::spawn(async move {
                    balance
                        .await
                        .iter()
                        .for_each(|balance| supplies.keep_up(&source, balance))
                });
                return Err(exhausted);
            }
            self.await_numbers(source, &call, exhausted).await?;
        }
    }

    /// Ends once the counter of a call that found it `exhausted` has numbers, or fails with that error.
    pub(super) async fn await_numbers(
        self: &Rc<Self>,
        source: &Rc<Supplier>,
        call: &Issue,
        exhausted: Error,
    ) -> Result<(), Error> {
        let balance = self
            .read_balance(&source.series, &call.key, call.when())
            .await?;
        if balance.remaining > 0 {
            return Ok(());
        }
        match self.refill(source, balance.place).await? {
            Ok(balance) if balance.remaining > 0 => Ok(()),
            Ok(_) => Err(exhausted),
            Err(failure) => {
                let message = format!("{} {}", exhausted.message, failure.message);
                Err(Error::with_cause(
                    exhausted.code,
                    message,
                    failure.cause.clone(),
                ))
            }
        }
    }
}
