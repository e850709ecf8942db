//! `issue` and `refill` as callers meet them: what they wait for when a series has a range source.

use std::rc::Rc;

use super::{Access, Call, Db, Joined, Pending, Source};
use crate::engine::numbering::{Issue, Issued, Series, Stock, When};
use crate::engine::{Code, Error};
use crate::host::task;

impl Db {
    pub fn issue(
        self: &Rc<Self>,
        series: &Rc<Series>,
        issue: Rc<Issue>,
        joined: Option<&Rc<Joined>>,
    ) -> Pending<Issued> {
        let series = series.clone();
        self.run(
            Call::new("series.issue", Access::Write, move |tx| {
                series.issue(tx, &issue)
            }),
            joined,
        )
    }

    /// With nothing left it waits for a fetch, and for another if other calls took what that brought.
    pub async fn issue_supplied(
        self: &Rc<Self>,
        source: &Rc<Source>,
        issue: Issue,
        joined: Option<Rc<Joined>>,
    ) -> Result<Issued, Error> {
        let issue = Rc::new(issue);
        loop {
            let exhausted = match self
                .issue(&source.series, issue.clone(), joined.as_ref())
                .await
            {
                Err(error) if error.code == Code::Exhausted => error,
                issued => {
                    if let Ok(Issued {
                        stock: Some(stock), ..
                    }) = &issued
                    {
                        self.heed_stock(source, stock);
                    }
                    return issued;
                }
            };
            let stock = self.read_stock(
                &source.series,
                &issue.key,
                When {
                    date: issue.date,
                    label: None,
                },
            );
            if joined.is_some() {
                // The read waits for the caller's transaction, so the caller must not wait for it.
                let (db, source) = (self.clone(), source.clone());
                task::spawn(async move {
                    stock
                        .await
                        .iter()
                        .for_each(|stock| db.heed_stock(&source, stock))
                });
                return Err(exhausted);
            }
            let stock = stock.await?;
            if stock.remaining > 0 {
                continue;
            }
            match self.refill(source, stock.place).await? {
                Ok(stock) if stock.remaining > 0 => {}
                Ok(_) => return Err(exhausted),
                Err(failure) => {
                    let message = format!("{} {}", exhausted.message, failure.message);
                    return Err(Error::with_cause(
                        exhausted.code,
                        message,
                        failure.cause.clone(),
                    ));
                }
            }
        }
    }

    /// Fetches for this counter if it is low, and then for the periods that begin soon. A source's
    /// failure goes to the subscribers, as it does in the background.
    pub async fn top_up(
        self: &Rc<Self>,
        source: &Rc<Source>,
        mut stock: Stock,
    ) -> Result<Stock, Error> {
        let mut is_answering = true;
        if stock.wants_more {
            match self.refill(source, stock.place.clone()).await? {
                Ok(refilled) => stock = refilled,
                Err(_) => is_answering = false,
            }
        }
        for place in source.places_ahead(&stock) {
            is_answering = is_answering && self.refill(source, place).await?.is_ok();
        }
        self.heed_stock(source, &stock);
        Ok(stock)
    }
}
