//! A round: exchanges one after another, until all is sent or a try has failed.

use std::rc::Rc;

use super::exchanger::{Exchanger, Wish};
use crate::engine::limits::{EXCHANGE_EVENTS, EXCHANGE_IDLE_MS, EXCHANGE_TURN_MS};
use crate::engine::sync::backfill;
use crate::engine::sync::contact::Failure;
use crate::engine::sync::exchange::{self, Answer, Next, Request};
use crate::engine::sync::outgoing::{self, Outgoing};
use crate::engine::sync::state::State;
use crate::engine::{Code, Error};
use crate::platform::task::Awaited;
use crate::platform::{Aborter, locks, time};
use crate::runtime::commit::{Access, Call};

/// A document's size is unknown until it has been read, so a handle begins with few.
pub(super) const FEWEST_EVENTS: i64 = 32;
/// A round ends as failed after this many exchanges in a row that deliver nothing, since a server that
/// never settles would otherwise be asked without a pause.
const MOST_IDLE_EXCHANGES: u32 = 8;

impl Exchanger {
    /// Gives false if a try failed. Unless the round `is_asked` for, it does nothing where another tab has
    /// just done the work.
    pub(super) async fn round(
        &self,
        is_asked: bool,
        wishes: &mut Vec<Wish>,
    ) -> Result<bool, Error> {
        let _turn = self.take_turn().await?;
        let (mut idle_exchanges, mut may_pass) = (0, !is_asked);
        loop {
            let (state, outgoing) = self.read().await?;
            self.grant_numbers(&state, wishes);
            if std::mem::take(&mut may_pass) && !state.has_work() && is_fresh(&state) {
                return Ok(true);
            }
            let next = match outgoing {
                Some(outgoing) => self.exchange(Rc::new(outgoing), wishes).await?,
                None => self.backfill().await.map(|()| Next::Again)?,
            };
            idle_exchanges = if next == Next::Again {
                idle_exchanges + 1
            } else {
                0
            };
            if matches!(next, Next::Rest | Next::BackOff) || idle_exchanges > MOST_IDLE_EXCHANGES {
                return Ok(next == Next::Rest);
            }
        }
    }

    /// Waits until no other tab is exchanging. The lock only spares the server, so it is taken from a tab
    /// that keeps it for long, as a frozen one does.
    async fn take_turn(&self) -> Result<locks::Exclusive, Error> {
        (self.life)
            .take_lock(
                &self.session.lock_name("exchange"),
                &self.alarm,
                EXCHANGE_TURN_MS,
            )
            .await
    }

    async fn backfill(&self) -> Result<(), Error> {
        loop {
            let survey = Call::new("sync", Access::Scan, backfill::survey);
            let surveyed = self.committer.run(survey).await?;
            let advance = Call::new("sync", Access::Upkeep, move |view| {
                backfill::advance(view, &surveyed)
            });
            if self.committer.run(advance.alone()).await? {
                return Ok(());
            }
            self.life.check_open()?;
        }
    }

    /// Gives the state, and what to send unless the backfill must come first. A damaged log is begun anew.
    async fn read(&self) -> Result<(State, Option<Outgoing>), Error> {
        self.life.check_open()?;
        let (field, most_events) = (self.field.clone(), self.most_events.get());
        let read = Call::new("sync", Access::Scan, move |view| {
            let state = State::read(view)?;
            let is_ready = !state.is_backfilling;
            let outgoing = is_ready.then(|| outgoing::read(view, &field, most_events));
            Ok((state, outgoing.transpose()?))
        });
        let (state, outgoing) = match self.committer.run(read.alone()).await {
            Err(error) if error.code == Code::Corrupt => {
                self.life.report_setback(&error);
                let restart = Call::new("sync", Access::Upkeep, |view| {
                    backfill::start(view)?;
                    State::read(view)
                });
                (self.committer.run(restart).await?, None)
            }
            read => read?,
        };
        self.show(&state);
        Ok((state, outgoing))
    }

    /// The writes of an exchange are upkeep, because a full disk can be pruned only once it has been sent.
    async fn exchange(
        &self,
        outgoing: Rc<Outgoing>,
        wishes: &mut Vec<Wish>,
    ) -> Result<Next, Error> {
        let read = outgoing.clone();
        let begin = Call::new("sync", Access::Upkeep, move |view| {
            exchange::begin(view, &read)
        });
        let Some(request) = self.committer.run(begin).await? else {
            return Ok(Next::Again);
        };
        let answer = self.ask(&request, &outgoing).await?;
        let read = outgoing.events.len() as i64;
        match &answer {
            Answer::Accepted(accepted) => self.fit_next_read(read, accepted.events_sent),
            // A request that is too large for a proxy or a slow network can look like any other failure.
            Answer::Failed(_) if read > 1 => self.most_events.set(read / 2),
            _ => {}
        }
        let field = self.field.clone();
        let finish = Call::new("sync", Access::Upkeep, move |view| {
            let next = exchange::finish(view, &field, (&request, &outgoing), &answer)?;
            Ok((next, State::read(view)?))
        });
        let (next, state) = self.committer.run(finish).await?;
        self.show(&state);
        self.grant_numbers(&state, wishes);
        Ok(next)
    }

    /// The courier has its own time limit, so this waits until it answers or the handle closes.
    async fn ask(&self, request: &Request, outgoing: &Outgoing) -> Result<Answer, Error> {
        self.life.check_open()?;
        let aborter = Aborter::default();
        let sent = self.courier.send(request, outgoing, aborter.signal());
        let answer = Awaited::new(sent, self.alarm.clone());
        while !answer.is_settled() {
            (self.life.check_open()).inspect_err(|error| aborter.abort(error.clone().into()))?;
            self.alarm.wait().await;
        }
        let answer = answer.take().and_then(Result::ok);
        let answer = answer.and_then(|answer| self.courier.read_answer(&answer).ok());
        Ok(answer.unwrap_or(Answer::Failed(Failure::Server)))
    }

    fn fit_next_read(&self, read: i64, sent: i64) {
        if sent < read {
            self.most_events.set(sent + sent / 4 + 1);
        } else if read == self.most_events.get() {
            self.most_events.set((4 * read).min(EXCHANGE_EVENTS));
        }
    }
}

/// Whether some tab has been heard so lately that an exchange with nothing to send would add nothing.
fn is_fresh(state: &State) -> bool {
    let age_ms = state.last_contact_at_ms.map(|at_ms| time::now_ms() - at_ms);
    !state.has_failed() && age_ms.is_some_and(|age_ms| (0..EXCHANGE_IDLE_MS / 2).contains(&age_ms))
}
