//! The notices that other sessions have promised to send. A tab can die between a commit and the
//! broadcast of its notices, so this handle acts on a promised notice that does not arrive in time.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::engine::limits::OWED_NEWS_MS;
use crate::engine::store::definitions::{self, Definition};
use crate::engine::store::notice::Notice;
use crate::engine::{Error, SessionId};
use crate::platform::task;
use crate::runtime::commit::{Access, Call, Committer};
use crate::runtime::life::stage::Life;

pub(crate) struct ExpectedNews {
    life: Rc<Life>,
    committer: Rc<Committer>,
    debts: RefCell<Vec<Debt>>,
    is_chasing: Cell<bool>,
}

struct Debt {
    session: SessionId,
    notices: Vec<Notice>,
    age: Age,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    New,
    Late,
    /// The notices were late, and this handle has since completed a read. That read queued behind the
    /// other session's commit, so the commit has ended and is not merely slow.
    Overdue,
}

impl ExpectedNews {
    pub fn new(life: &Rc<Life>, committer: &Rc<Committer>) -> Rc<Self> {
        Rc::new(Self {
            life: life.clone(),
            committer: committer.clone(),
            debts: RefCell::default(),
            is_chasing: Cell::default(),
        })
    }

    pub fn note(self: &Rc<Self>, session: SessionId, notices: Vec<Notice>) {
        let mut debts = self.debts.borrow_mut();
        debts.retain(|debt| debt.session != session);
        if notices.is_empty() {
            return;
        }
        let age = Age::New;
        debts.push(Debt {
            session,
            notices,
            age,
        });
        if !self.is_chasing.replace(true) {
            task::spawn(self.clone().chase());
        }
    }

    /// Tells subscribers and waiters that everything has changed. Called when any notice may have been
    /// missed.
    pub async fn assume_everything(&self) -> Result<(), Error> {
        let call = Call::new("checking the store", Access::Read, definitions::get);
        for Definition { kind, name, .. } in self.committer.run(call).await?.iter() {
            let (kind, name) = (*kind, name.clone());
            self.life.events.deliver(&Notice::Changed { kind, name });
        }
        self.life.events.ring_all();
        Ok(())
    }

    async fn chase(self: Rc<Self>) {
        let alarm = self.life.events.alarm();
        while !self.debts.borrow().is_empty()
            && self
                .life
                .wait_for(&alarm, OWED_NEWS_MS, &|| false)
                .await
                .is_ok()
        {
            let (overdue, waiting): (Vec<_>, Vec<_>) = self
                .debts
                .take()
                .into_iter()
                .partition(|debt| debt.age == Age::Overdue);
            let is_any_late = waiting.iter().any(|debt| debt.age == Age::Late);
            self.debts.replace(waiting);
            for debt in overdue {
                debt.notices
                    .iter()
                    .for_each(|notice| self.life.events.deliver(notice));
                // Wake every waiter, since it is not known which jobs that session's commit settled.
                self.life.events.ring_all();
            }
            let has_read = is_any_late && self.committer.check_store().await.is_ok();
            for debt in &mut *self.debts.borrow_mut() {
                debt.age = match debt.age {
                    Age::Late if has_read => Age::Overdue,
                    _ => Age::Late,
                };
            }
        }
        self.is_chasing.set(false);
    }
}
