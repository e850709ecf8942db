//! A call on its way to a transaction, and the future of its reply.

use std::cell::Cell;
use std::marker::PhantomData;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use crate::engine::store::cohort::{Reply, Rule, rule, unbox};
use crate::engine::{Error, Ruling, View};
use crate::platform::store::{Observer, Transaction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    /// A read that scans, and so cannot follow a write in its cohort.
    Scan,
    /// A read that becomes `Upkeep` if it turns out to write, as when a job has fallen due.
    MostlyRead,
    Write,
    /// A write that frees space or leads to that. On a full disk it may spend the ballast.
    Upkeep,
    /// A write that only deletes, and so can commit on a full disk. Its cohort stores no stamp (the id
    /// in the head that shows that a commit landed).
    Delete,
    /// A call whose reply is the open transaction itself, over all of the database's object stores.
    Borrow,
}

/// A rule with its arguments, for the calls that the runtime makes by itself. Unlike a closure, it
/// tells the simulator's model what was asked.
pub trait Operation: 'static {
    type Reply: Clone + 'static;

    fn decide(&self, view: &mut View) -> Ruling<Self::Reply>;
}

/// Which other calls a call shares its transaction with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sharing {
    Any,
    /// The call runs last in its cohort. A worker's claim does, so that it sees the slots that were freed.
    Trailing,
    Alone,
    /// The call runs alone, in chunks that each give a reply.
    Chunked,
}

type OnReply = Box<dyn FnOnce(&mut Result<Reply, Error>)>;
pub(super) type OnEnd = Box<dyn FnOnce(Result<(), Error>)>;

/// A call whose reply is an `R`.
pub struct Call<R>(pub(super) AnyCall, PhantomData<R>);

/// A call of any type.
pub(super) struct AnyCall {
    /// The method's name as the caller knows it, for messages.
    pub name: &'static str,
    pub access: Access,
    pub sharing: Sharing,
    /// A call has one chunk, unless it is `Chunked`.
    pub chunks: Vec<Chunk>,
    pub has_failed_alone: bool,
    pub has_awaited_compaction: bool,
    pub since_ms: i64,
    on_reply: Option<OnReply>,
    slot: Rc<ReplyCell>,
    pub on_end: Option<OnEnd>,
}

#[derive(Clone)]
pub(super) struct Chunk {
    pub rule: Rule,
    pub observer: Observer,
}

/// The future of a call's reply. The call has been made whether or not this is awaited.
pub struct Pending<R>(Rc<ReplyCell>, PhantomData<fn() -> R>);

#[derive(Default)]
struct ReplyCell {
    reply: Cell<Option<Result<Reply, Error>>>,
    waker: Cell<Option<Waker>>,
}

impl<R: 'static> Call<R> {
    pub fn new(
        name: &'static str,
        access: Access,
        call: impl Fn(&mut View) -> Ruling<R> + 'static,
    ) -> Self {
        Self::from_rule(name, access, rule(call))
    }

    pub fn of(name: &'static str, access: Access, operation: impl Operation<Reply = R>) -> Self {
        Self(
            AnyCall::single(name, access, Chunk::of(operation)),
            PhantomData,
        )
    }

    fn from_rule(name: &'static str, access: Access, rule: Rule) -> Self {
        let observer = Observer::default();
        Self(
            AnyCall::single(name, access, Chunk { rule, observer }),
            PhantomData,
        )
    }

    pub fn alone(mut self) -> Self {
        self.0.sharing = Sharing::Alone;
        self
    }

    pub fn trailing(mut self) -> Self {
        self.0.sharing = Sharing::Trailing;
        self
    }

    /// Sets a callback that learns whether the call's writes were committed. In a joined transaction the
    /// reply comes first, and the callback runs when that transaction ends.
    pub fn on_end(mut self, on_end: impl FnOnce(Result<(), Error>) + 'static) -> Self {
        self.0.on_end = Some(Box::new(on_end));
        self
    }

    /// Sets a callback that sees the reply in the same task that learns of the commit, so that no notice
    /// or other task can come in between.
    pub fn on_reply(mut self, inspect: impl FnOnce(Option<&mut R>) + 'static) -> Self {
        self.0.on_reply = Some(Box::new(move |reply| {
            inspect(reply.as_mut().ok().and_then(|reply| reply.downcast_mut()))
        }));
        self
    }

    pub(super) fn split(self) -> (AnyCall, Pending<R>) {
        let pending = Pending(self.0.slot.clone(), PhantomData);
        (self.0, pending)
    }
}

impl Call<Rc<Transaction>> {
    /// Makes a call that borrows the transaction. Its rule is empty, so only the header is checked, and
    /// the commit loop then replies with the transaction itself.
    pub(super) fn borrowing(name: &'static str) -> Self {
        Self::from_rule(name, Access::Borrow, rule(|_| Ok(())))
    }
}

impl Call<Vec<Reply>> {
    /// A write too large for one task. Its chunks run in one transaction of their own, all or
    /// nothing, and each gives a reply. It cannot join a transaction.
    pub fn in_chunks(name: &'static str, chunks: impl Iterator<Item = impl Operation>) -> Self {
        let mut call = AnyCall::new(name, Access::Write, chunks.map(Chunk::of).collect());
        call.sharing = Sharing::Chunked;
        Self(call, PhantomData)
    }
}

impl Chunk {
    fn of<O: Operation>(operation: O) -> Self {
        let operation = Rc::new(operation);
        Self {
            observer: Observer::of::<O, O::Reply>(&operation),
            rule: rule(move |view| operation.decide(view)),
        }
    }
}

impl AnyCall {
    fn single(name: &'static str, access: Access, chunk: Chunk) -> Self {
        Self::new(name, access, vec![chunk])
    }

    fn new(name: &'static str, access: Access, chunks: Vec<Chunk>) -> Self {
        Self {
            name,
            access,
            sharing: match access {
                Access::Borrow | Access::Delete => Sharing::Alone,
                _ => Sharing::Any,
            },
            chunks,
            has_failed_alone: false,
            has_awaited_compaction: false,
            since_ms: 0,
            on_reply: None,
            slot: Rc::default(),
            on_end: None,
        }
    }

    pub fn is_alone(&self) -> bool {
        matches!(self.sharing, Sharing::Alone | Sharing::Chunked)
    }

    pub fn finish(self, mut reply: Result<Reply, Error>) {
        if let Some(on_end) = self.on_end {
            on_end(reply.as_ref().map(drop).map_err(Error::clone));
        }
        if let Some(on_reply) = self.on_reply {
            on_reply(&mut reply);
        }
        self.slot.fill(reply);
    }
}

/// The chunk at `index` of each call that has one.
pub(super) fn chunks_at(calls: &[AnyCall], index: usize) -> Vec<Chunk> {
    calls
        .iter()
        .filter_map(|call| call.chunks.get(index).cloned())
        .collect()
}

pub(super) fn reject(calls: impl IntoIterator<Item = AnyCall>, error: &Error) {
    calls
        .into_iter()
        .for_each(|call| call.finish(Err(error.clone())));
}

impl Access {
    pub(super) fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Scan | Self::MostlyRead)
    }
}

impl<R: 'static> Future for Pending<R> {
    type Output = Result<R, Error>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        self.0.poll(context).map(|reply| unbox(reply?))
    }
}

impl ReplyCell {
    fn fill(&self, reply: Result<Reply, Error>) {
        self.reply.set(Some(reply));
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }

    fn poll(&self, context: &Context) -> Poll<Result<Reply, Error>> {
        let reply = self.reply.take();
        if reply.is_none() {
            self.waker.set(Some(context.waker().clone()));
        }
        reply.map_or(Poll::Pending, Poll::Ready)
    }
}
