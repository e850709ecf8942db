//! A call on its way to a transaction, and the future of its reply.

use std::cell::Cell;
use std::marker::PhantomData;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use crate::engine::batch::{Reply, Rule, rule};
use crate::engine::{Code, Error, Step, Tx};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    /// A read that scans, and so cannot follow a write in its batch.
    Scan,
    /// A read that becomes `Tidy` if it turns out to write, as when a job has fallen due.
    MostlyRead,
    Write,
    /// A write that frees space or leads to that. On a full disk it may spend the ballast.
    Tidy,
    /// `db.transaction`, whose reply is the open transaction itself.
    Hold,
}

pub type OnReply = Box<dyn FnOnce(Result<Reply, Error>)>;
pub type OnEnd = Box<dyn FnOnce(Result<(), Error>)>;

/// A call whose reply is an `R`.
pub struct Call<R>(pub(super) Request, PhantomData<R>);

pub(super) struct Request {
    /// As the caller knows it, for messages.
    pub name: &'static str,
    pub access: Access,
    pub steps: Vec<Rule>,
    pub has_many_replies: bool,
    pub is_alone: bool,
    /// Runs last in its batch. A worker's claim does, to find what its own settling has freed.
    pub is_trailing: bool,
    pub is_retry: bool,
    /// Such a call gets no stamp, which would be a put.
    pub only_deletes: bool,
    pub since_ms: i64,
    pub on_reply: Option<OnReply>,
    /// Learns whether the call's writes are final. In a joined transaction that is after the reply.
    pub on_end: Option<OnEnd>,
}

/// The call has been made whether or not this is awaited.
pub struct Pending<R>(Rc<Slot>, PhantomData<fn() -> R>);

#[derive(Default)]
struct Slot {
    reply: Cell<Option<Result<Reply, Error>>>,
    waker: Cell<Option<Waker>>,
}

impl<R: 'static> Call<R> {
    pub fn new(
        name: &'static str,
        access: Access,
        call: impl Fn(&mut Tx) -> Step<R> + 'static,
    ) -> Self {
        Self::from_rule(name, access, rule(call))
    }

    pub(super) fn from_rule(name: &'static str, access: Access, rule: Rule) -> Self {
        Self(Request::new(name, access, vec![rule]), PhantomData)
    }

    pub fn alone(mut self) -> Self {
        self.0.is_alone = true;
        self
    }

    pub(super) fn split(mut self) -> (Request, Pending<R>) {
        let pending = Pending(self.0.reply_into_slot(), PhantomData);
        (self.0, pending)
    }
}

impl Call<Vec<Reply>> {
    /// A write too large for one task. Its steps run in one transaction of their own, all or
    /// nothing, and each gives a reply. It cannot join a transaction.
    pub fn in_steps(name: &'static str, steps: Vec<Rule>) -> Self {
        let request = Request::new(name, Access::Write, steps);
        Self(
            Request {
                has_many_replies: true,
                is_alone: true,
                ..request
            },
            PhantomData,
        )
    }
}

impl Request {
    fn new(name: &'static str, access: Access, steps: Vec<Rule>) -> Self {
        Self {
            name,
            access,
            steps,
            has_many_replies: false,
            is_alone: access == Access::Hold,
            is_trailing: false,
            is_retry: false,
            only_deletes: false,
            since_ms: 0,
            on_reply: None,
            on_end: None,
        }
    }

    pub fn finish(self, reply: Result<Reply, Error>) {
        if let Some(on_end) = self.on_end {
            on_end(reply.as_ref().map(drop).map_err(Error::clone));
        }
        if let Some(on_reply) = self.on_reply {
            on_reply(reply);
        }
    }

    fn reply_into_slot(&mut self) -> Rc<Slot> {
        let slot = Rc::<Slot>::default();
        let filled = slot.clone();
        self.on_reply = Some(Box::new(move |reply| {
            filled.reply.set(Some(reply));
            if let Some(waker) = filled.waker.take() {
                waker.wake();
            }
        }));
        slot
    }
}

impl Access {
    pub(super) fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Scan | Self::MostlyRead)
    }
}

impl<R: 'static> Future for Pending<R> {
    type Output = Result<R, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        self.0
            .poll(context)
            .map(|reply| Ok(*reply?.downcast().map_err(|_| wrong_type())?))
    }
}

impl Slot {
    fn poll(&self, context: &Context) -> Poll<Result<Reply, Error>> {
        let reply = self.reply.take();
        if reply.is_none() {
            self.waker.set(Some(context.waker().clone()));
        }
        reply.map_or(Poll::Pending, Poll::Ready)
    }
}

fn wrong_type() -> Error {
    Error::new(Code::Corrupt, "A call's reply had the wrong type.")
}
