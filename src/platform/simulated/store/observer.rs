//! Shows the simulator's model each call that lands, in the order of commits.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use super::Transaction;
use super::transaction::{Found, supply};
use crate::engine::store::cohort::Reply;
use crate::engine::store::deferred::DeferredRead;
use crate::engine::store::notice::Notice;
use crate::engine::store::plan::Plan;
use crate::engine::{Env, Error, SessionId};
use crate::platform::simulated::schedule::{Tab, device, tab};

/// A call's operation, and how to copy its reply. A call that is a closure has neither.
#[derive(Clone, Default)]
pub struct Observer(Option<(Rc<dyn Any>, CopyReply)>);

type CopyReply = fn(&Reply) -> Reply;

/// One cohort of a transaction that has committed.
pub struct Landed {
    pub tab: Rc<Tab>,
    pub session: SessionId,
    /// The time on the device's clock when the cohort was decided.
    pub now_ms: i64,
    pub calls: Vec<Observed>,
    pub notices: Vec<Notice>,
    /// The cohort's deferred reads and what they found. The model needs them even if the tab dies first.
    pub(super) reads: (Vec<DeferredRead>, Found),
}

pub struct Observed {
    pub operation: Rc<dyn Any>,
    pub reply: Result<Reply, Error>,
}

#[derive(Default)]
struct Unseen(RefCell<Vec<Landed>>);

impl Observer {
    pub fn of<O: Any, R: Any + Clone>(operation: &Rc<O>) -> Self {
        let copy = |reply: &Reply| -> Reply {
            Box::new(
                reply
                    .downcast_ref::<R>()
                    .expect("an operation replies with its own type")
                    .clone(),
            )
        };
        Self(Some((operation.clone(), copy)))
    }
}

impl Transaction {
    /// A cohort counts as landed once its plan has been sent and the transaction has committed.
    pub fn observe<'a>(
        &self,
        calls: impl Iterator<Item = (&'a Observer, &'a Result<Reply, Error>)>,
        plan: &Plan,
        env: &Env,
    ) {
        let observed = |(observer, reply): (&Observer, &Result<Reply, Error>)| {
            let (operation, copy) = observer.0.clone()?;
            let reply = reply.as_ref().map(copy).map_err(Error::clone);
            Some(Observed { operation, reply })
        };
        self.decided.set(Some(Landed {
            tab: tab(),
            session: env.session,
            now_ms: env.now_ms,
            calls: calls.filter_map(observed).collect(),
            notices: plan.notices.clone(),
            reads: Default::default(),
        }));
    }
}

pub(super) fn publish(cohorts: Vec<Landed>) {
    for Landed {
        reads: (reads, found),
        ..
    } in &cohorts
    {
        supply(reads, &found.borrow());
    }
    device().shared::<Unseen>().0.borrow_mut().extend(cohorts);
}

/// The cohorts that have landed since this was last called.
pub fn take_landed() -> Vec<Landed> {
    device().shared::<Unseen>().0.take()
}
