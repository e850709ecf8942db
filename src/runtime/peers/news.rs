//! Tells the other sessions, and this one, of this handle's commits.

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
    /// Whether the others have been told that this session holds claims, and it still does.
    pub is_known_holder: Cell<bool>,
    /// Notices of commits, held back because a broadcast went out just before.
    gathered: RefCell<Vec<Notice>>,
    gather_until_ms: Cell<i64>,
    gather_timer: RefCell<Option<Timer>>,
    /// What the others were told to expect. They assume it if this tab dies before it has told them.
    owed: RefCell<Vec<Notice>>,
    /// Until then they need not be told again. Later they may have assumed it, or only just have opened.
    told_until_ms: Cell<i64>,
    commits_under_way: Cell<usize>,
}

/// The notices of a commit that has been announced ahead. Give it to [`News::announce`].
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

    /// Call this while the transaction holds the store. Notices that only make others look go out now:
    /// those sessions queue behind the transaction, and are woken even if this tab dies right after.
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
        let may_wait =
            |notice: &Notice| matches!(notice, Notice::Changed { .. } | Notice::Settled { .. });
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

    /// A page that is about to stop calls this too, since its timer would not fire.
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
            // An app's own transaction can commit then, and the page may never come back.
            true => self.session.post_in_passing(&messages),
            false => self.session.post(&messages),
        }
    }
}
