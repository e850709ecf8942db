//! Tells the other sessions, and this one, of this handle's commits.
//!
//! Each broadcast wakes every tab, so the news of commits in quick succession is gathered into one. Wake-
//! ups for workers and revoked claims are never held back.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::message::Message;
use super::session::Session;
use crate::engine::Error;
use crate::engine::limits::GATHER_MS;
use crate::engine::store::notice::Notice;
use crate::platform::time::{self, Timer};
use crate::runtime::life::stage::Life;

pub(crate) struct News {
    life: Rc<Life>,
    session: Rc<Session>,
    /// True while this session holds claims and the other sessions have been told so.
    pub is_known_holder: Cell<bool>,
    /// Notices of commits, held back because a broadcast went out just before.
    gathered: RefCell<Vec<Notice>>,
    gather_until_ms: Cell<i64>,
    gather_timer: RefCell<Option<Timer>>,
    /// The notices that this session has promised the others. They act on these anyway if this tab dies
    /// before sending them.
    owed: RefCell<Vec<Notice>>,
    /// Until this time, the promise in `owed` need not be repeated. After it, another session may
    /// already have acted on the promise, or may have opened too late to hear it.
    told_until_ms: Cell<i64>,
    commits_under_way: Cell<usize>,
}

/// The notices that must wait for a commit's outcome. Pass them to [`News::announce`] once that is
/// known.
#[must_use]
pub(crate) struct Forthcoming(Vec<Notice>);

impl News {
    pub fn new(life: &Rc<Life>, session: &Rc<Session>) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            session: session.clone(),
            is_known_holder: Cell::default(),
            gathered: RefCell::default(),
            gather_until_ms: Cell::default(),
            gather_timer: RefCell::default(),
            owed: RefCell::default(),
            told_until_ms: Cell::default(),
            commits_under_way: Cell::default(),
        })
    }

    /// Sends the notices that can go out before the commit, and promises or holds back the rest. Call
    /// this while the transaction holds the store. A session that is woken now queues behind the
    /// transaction, so it sees the result even if this tab dies right after committing.
    pub fn announce_ahead(&self, notices: Vec<Notice>) -> Forthcoming {
        self.commits_under_way.update(|count| count + 1);
        let (mut ahead, mut later) = (Vec::new(), Vec::new());
        let owed_before = self.owed.borrow().len();
        for notice in notices {
            match notice {
                Notice::Holding { .. } if self.is_known_holder.get() => {}
                Notice::Holding { .. } | Notice::Claimable { .. } => ahead.push(notice),
                Notice::Changed { .. } | Notice::Header => {
                    notice.clone().add_to(&mut self.owed.borrow_mut());
                    later.push(notice);
                }
                _ => later.push(notice),
            }
        }
        let is_untold = self.owed.borrow().len() > owed_before
            || !later.is_empty() && time::steady_ms() >= self.told_until_ms.get();
        if is_untold || !ahead.is_empty() {
            self.post(ahead.clone());
        }
        ahead
            .iter()
            .for_each(|notice| self.life.events.deliver(notice));
        Forthcoming(later)
    }

    pub fn announce(
        self: &Rc<Self>,
        Forthcoming(mut notices): Forthcoming,
        failure: Option<&Error>,
    ) {
        self.commits_under_way.update(|count| count - 1);
        if let Some(failure) = failure {
            // If the commit may have landed, keep the notices that only make others read again.
            notices.retain(|notice| {
                failure.may_have_committed
                    && matches!(
                        notice,
                        Notice::Changed { .. } | Notice::Settled { .. } | Notice::Header
                    )
            });
        }
        for notice in &notices {
            notice.clone().add_to(&mut self.gathered.borrow_mut());
        }
        let may_wait = |notice: &Notice| {
            matches!(
                notice,
                Notice::Changed { .. } | Notice::Settled { .. } | Notice::Exchanged
            )
        };
        let left_ms = self.gather_until_ms.get() - time::steady_ms();
        if left_ms <= 0 || !notices.iter().all(may_wait) {
            self.broadcast_gathered();
        } else if !self.owed.borrow().is_empty() || !notices.is_empty() {
            let news = self.clone();
            let start = || Timer::new(left_ms, Box::new(move || news.broadcast_gathered()));
            self.gather_timer.borrow_mut().get_or_insert_with(start);
        }
        notices
            .iter()
            .for_each(|notice| self.life.events.deliver(notice));
    }

    /// Broadcasts the notices that were held back. A page that is about to stop calls this directly,
    /// since its timer would not fire.
    pub fn broadcast_gathered(&self) {
        let (notices, _timer) = (self.gathered.take(), self.gather_timer.take());
        let is_debt_paid = self.commits_under_way.get() == 0 && !self.owed.take().is_empty();
        if is_debt_paid || !notices.is_empty() {
            self.gather_until_ms.set(time::deadline_ms(GATHER_MS));
            self.post(notices);
        }
    }

    fn post(&self, notices: Vec<Notice>) {
        self.told_until_ms.set(time::deadline_ms(GATHER_MS));
        let owes = Message::Owes {
            session: self.session.id(),
            notices: self.owed.borrow().clone(),
        };
        let messages = [Message::Notices(notices), owes];
        match self.session.has_left() {
            // The app's own transaction can commit after the page has been left, and the page may never
            // come back, so post through a temporary channel.
            true => self.session.post_in_passing(&messages),
            false => self.session.post(&messages),
        }
    }
}
