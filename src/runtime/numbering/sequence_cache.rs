//! Blocks of a sequence's numbers, served from memory. A block is cached only after its commit. All
//! `sequence` handles of one name share the cache, so an app wastes no numbers by making a new
//! `sequence` handle for each call.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use crate::engine::limits::CACHED_KEYS;
use crate::engine::sequence::{Block, Sequence};
use crate::engine::{Error, Key, Part, Ruling, View, halt};
use crate::platform::Alarm;
use crate::platform::task::{self, Boxed};
use crate::runtime::commit::{Access, Call, Committer, Operation};
use crate::runtime::life::mailbox::Mailbox;

pub struct SequenceCaches {
    committer: Rc<Committer>,
    /// The cache of each sequence and key, sorted by `id`.
    caches: RefCell<Vec<Rc<Cache>>>,
}

/// Takes up to `most` numbers. If `most` is 0, it only checks that the store is not halted.
pub struct Draw {
    pub sequence: Rc<Sequence>,
    pub key: Vec<Part>,
    pub most: i64,
}

impl Operation for Draw {
    type Reply = Option<Block>;

    fn decide(&self, view: &mut View) -> Ruling<Option<Block>> {
        match self.most {
            0 => halt::check(view).map(|()| None),
            most => self.sequence.draw(view, &self.key, 1, most).map(Some),
        }
    }
}

type Waiter = Rc<Mailbox<Result<i64, Error>>>;

struct Cache {
    id: Key,
    sequence: Rc<Sequence>,
    key: Vec<Part>,
    block: Cell<Block>,
    /// The calls that wait for a number, in order. While there are any, a call to the store is under
    /// way for them.
    waiters: RefCell<VecDeque<Waiter>>,
    /// The furthest number given to `advance` since the latest block was requested. That block must skip
    /// all numbers up to this one.
    advanced_to: Cell<Option<i64>>,
}

pub enum Drawn {
    Now(i64),
    Later(Boxed<'static, Result<i64, Error>>),
}

impl SequenceCaches {
    pub(in crate::runtime) fn new(committer: &Rc<Committer>) -> Self {
        Self {
            committer: committer.clone(),
            caches: RefCell::default(),
        }
    }

    /// Serves a number from the cache. Returns `None` if this key's cache belongs to a `sequence` handle
    /// with different options.
    pub fn next(&self, sequence: &Rc<Sequence>, key: &[Part]) -> Option<Drawn> {
        let cache = self.find_or_add(sequence, key);
        if !Rc::ptr_eq(&cache.sequence, sequence) && cache.sequence.options != sequence.options {
            return None;
        }
        let is_first = cache.waiters.borrow().is_empty();
        if is_first
            && self.committer.is_trusted()
            && let Some(number) = cache.take()
        {
            return Some(Drawn::Now(number));
        }
        let mailbox = Mailbox::new(Alarm::new());
        cache.waiters.borrow_mut().push_back(mailbox.clone());
        if is_first {
            cache.fetch(self.committer.clone());
        }
        Some(Drawn::Later(Box::pin(mailbox.receive())))
    }

    /// Drops cached numbers up to `last`. That is safe even if the `advance` never commits.
    pub fn advance(&self, sequence: &Sequence, key: &[Part], last: i64) {
        let caches = self.caches.borrow();
        if let Some(cache) = search(&caches, &id(sequence, key))
            .ok()
            .and_then(|index| caches.get(index))
        {
            cache.block.set(cache.block.get().after(last));
            let further = if cache.block.get().step > 0 {
                i64::max
            } else {
                i64::min
            };
            cache.advanced_to.set(Some(
                cache
                    .advanced_to
                    .get()
                    .map_or(last, |earlier| further(earlier, last)),
            ));
        }
    }

    /// Gives up every cached number. Calls that are waiting for a block still get theirs.
    pub fn clear(&self) {
        self.caches.take();
    }

    fn find_or_add(&self, sequence: &Rc<Sequence>, key: &[Part]) -> Rc<Cache> {
        let (mut caches, id) = (self.caches.borrow_mut(), id(sequence, key));
        if let Some(cache) = search(&caches, &id)
            .ok()
            .and_then(|index| caches.get(index))
        {
            return cache.clone();
        }
        if caches.len() >= CACHED_KEYS {
            caches.retain(|cache| !cache.waiters.borrow().is_empty());
        }
        let (Ok(index) | Err(index)) = search(&caches, &id);
        let cache = Rc::new(Cache {
            id,
            sequence: sequence.clone(),
            key: key.into(),
            block: Cell::new(Block {
                from: 0,
                step: sequence.options.step.unwrap_or(1),
                count: 0,
            }),
            waiters: RefCell::default(),
            advanced_to: Cell::default(),
        });
        caches.insert(index, cache.clone());
        cache
    }
}

impl Cache {
    fn take(&self) -> Option<i64> {
        let block = self.block.get();
        (block.count > 0).then(|| self.block.replace(block.after(block.from)).from)
    }

    /// Draws enough numbers for all waiting calls. If the cache still has numbers, this only checks that
    /// the store still exists and is not halted.
    fn fetch(self: Rc<Self>, committer: Rc<Committer>) {
        let waiting = self.waiters.borrow().len();
        let size = self.sequence.options.cache.unwrap_or(1);
        let count = (waiting as i64 + size - 1) / size * size;
        let (access, most) = match self.block.get().count {
            0 => (Access::Write, count),
            _ => (Access::Read, 0),
        };
        self.advanced_to.take();
        let (sequence, key) = (self.sequence.clone(), self.key.clone());
        let drawn = committer.run(Call::of(
            "sequence.next",
            access,
            Draw {
                sequence,
                key,
                most,
            },
        ));
        task::spawn(async move {
            let drawn = drawn.await;
            if let Ok(Some(block)) = drawn {
                self.block.set(
                    self.advanced_to
                        .get()
                        .map_or(block, |last| block.after(last)),
                );
            }
            let mut waiters = self.waiters.borrow_mut();
            if let Err(error) = drawn {
                for _ in 0..waiting {
                    if let Some(waiter) = waiters.pop_front() {
                        waiter.put(Err(error.clone()));
                    }
                }
            } else {
                while let Some(waiter) = waiters.front()
                    && let Some(number) = self.take()
                {
                    waiter.put(Ok(number));
                    waiters.pop_front();
                }
            }
            if !waiters.is_empty() {
                drop(waiters);
                self.fetch(committer);
            }
        });
    }
}

fn id(sequence: &Sequence, key: &[Part]) -> Key {
    key.iter().fold(Key::new(&sequence.name), Key::part)
}

fn search(caches: &[Rc<Cache>], id: &Key) -> Result<usize, usize> {
    caches.binary_search_by(|cache| cache.id.cmp(id))
}
