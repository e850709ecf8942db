//! Queues as callers meet them: claims, waits, workers, and the calls that take several turns.

mod bulk;
mod claim;
mod claimer;
mod claims;
mod connectivity;
mod due_watch;
mod looking;
mod permit;
mod run;
mod standby;
mod steps;
mod wait;
mod worker;

use std::rc::Rc;

pub use bulk::{Add, Hurry, RetrySome};
pub use claim::Claim;
pub use claimer::{Take, Taken};
pub use claims::{Claims, Settle};
pub use looking::{CheckHealth, Count, Get, List, Retry};
pub use steps::{BeginStep, Store};
pub use wait::Wait;
pub use worker::{Batching, Handler, WorkOptions, Worker};

use super::commit::Committer;
use super::life::stage::Life;
use super::liveness::Liveness;
use super::peers::news::News;
use super::peers::session::Session;
use crate::engine::{Code, Error, SessionId};
use due_watch::DueWatches;
use standby::Standbys;

/// What the calls on all of a handle's queues share.
pub struct Queues {
    pub claims: Rc<Claims>,
    pub(super) standbys: Standbys,
    due_watches: DueWatches,
    life: Rc<Life>,
    session: Rc<Session>,
    committer: Rc<Committer>,
    liveness: Rc<Liveness>,
}

impl Queues {
    pub(super) fn new(
        life: &Rc<Life>,
        session: &Rc<Session>,
        news: &Rc<News>,
        committer: &Rc<Committer>,
        liveness: &Rc<Liveness>,
    ) -> Rc<Self> {
        Rc::new(Self {
            claims: Claims::new(life, news, committer),
            standbys: Standbys::new(session),
            due_watches: DueWatches::default(),
            life: life.clone(),
            session: session.clone(),
            committer: committer.clone(),
            liveness: liveness.clone(),
        })
    }

    /// Reports a stalled queue to the app. Every tab gets the notice, but only the session that wrote it
    /// reports it.
    pub(super) fn report_stall(&self, writer: SessionId, message: &str) {
        if writer == self.session.id() {
            self.life.events.report(&Error::new(Code::Aborted, message));
        }
    }
}
