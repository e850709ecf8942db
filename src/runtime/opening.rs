//! Opening and destroying a store, `onCreate`, and noticing that a store is gone.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::ballast::{Ballast, has_ballast};
use super::{Access, Call, Db, Settings};
use crate::engine::header::{self, Creation, Opened};
use crate::engine::notice::Notice;
use crate::engine::queue::{self, Departure};
use crate::engine::{Code, Error, Tx};
use crate::host::error::caused;
use crate::host::{self, Alarm};
use crate::session::{Channel, Message};
use crate::store::{Connection, Loss, Source};

thread_local! {
    /// Destroying or creating a store must reach this page's handles before the call resolves,
    /// which a broadcast would not.
    static HANDLES: RefCell<Vec<Weak<Db>>> = const { RefCell::new(Vec::new()) };
}

impl Db {
    pub async fn open(
        source: Source,
        settings: Settings,
        has_on_create: bool,
    ) -> Result<Rc<Self>, Error> {
        let db = Self::unopened(source, settings).await?;
        let weak = Rc::downgrade(&db);
        HANDLES.with_borrow_mut(|handles| {
            handles.retain(|handle| handle.strong_count() > 0);
            handles.push(weak.clone());
        });
        db.connection.on_loss(Box::new(move |loss| {
            weak.upgrade().iter().for_each(|db| db.on_loss(loss))
        }));
        db.begin_session().await;
        match db.enter(has_on_create).await {
            Ok(()) => Ok(db),
            Err(error) => {
                db.end(error.clone());
                Err(error)
            }
        }
    }

    /// Whether this handle must run `onCreate`, and then call `finish_creation` or `close`.
    pub fn is_creator(&self) -> bool {
        self.pass
            .borrow()
            .as_ref()
            .is_some_and(|pass| pass.creator.is_some())
    }

    pub async fn finish_creation(self: &Rc<Self>) -> Result<(), Error> {
        let finish = |tx: &mut Tx| header::end_creation(tx, tx.session(), Creation::Finished);
        let mut call = Call::new("open", Access::Write, finish);
        let db = self.clone();
        call.0.on_end = Some(Box::new(move |ending| {
            if let (Ok(()), Some(pass)) = (ending, &mut *db.pass.borrow_mut()) {
                pass.creator = None;
            }
        }));
        self.run(call, None).await
    }

    /// Stops memory from answering for the store, and reads the header again.
    pub(super) fn distrust(self: &Rc<Self>) {
        self.is_trusted.set(false);
        self.run(
            Call::new("checking the store", Access::Read, |_| Ok(())),
            None,
        );
    }

    /// `distrust` for this page's other handles on the same database.
    fn distrust_neighbours(self: &Rc<Self>) {
        for handle in HANDLES
            .with_borrow(Clone::clone)
            .iter()
            .filter_map(Weak::upgrade)
        {
            if handle.database_name == self.database_name && !Rc::ptr_eq(&handle, self) {
                handle.distrust();
            }
        }
    }

    /// Recovers from the sessions that are gone, and watches the other holders.
    pub(super) async fn check_sessions(self: &Rc<Self>) -> Result<(), Error> {
        let call = Call::new("open", Access::Scan, queue::sessions_to_check);
        self.settle_sessions(self.run(call, None).await?).await
    }

    async fn unopened(source: Source, settings: Settings) -> Result<Rc<Self>, Error> {
        let connection = Connection::new(source, settings.is_strict);
        let database_name = connection.database_name().await?;
        Ok(Self::new(connection, database_name, settings))
    }

    async fn enter(self: &Rc<Self>, has_on_create: bool) -> Result<(), Error> {
        let alarm = Alarm::new();
        self.ring_on(Notice::Header, &alarm);
        let new_id: Rc<str> = format!("{:016x}{:016x}", host::random(), host::random()).into();
        loop {
            let offered_id = new_id.clone();
            let open = move |tx: &mut Tx| {
                let has_ballast = has_ballast(tx);
                let opened = header::open(tx, &offered_id, has_on_create)?;
                Ok((opened, queue::sessions_to_check(tx)?, has_ballast?))
            };
            // Creating the store is no reason to write the ballast: the first real write does.
            self.ballast.set(Ballast::Stored);
            match self
                .run(Call::new("open", Access::Tidy, open).alone(), None)
                .await?
            {
                (Opened::Admitted(pass), sessions, has_ballast) => {
                    // A database that the app closed and then deleted sent its handles no event.
                    if *pass.store_id == *new_id {
                        self.distrust_neighbours();
                        self.page.post(&Message::Notices(vec![Notice::Header]));
                    }
                    self.pass.replace(Some(pass));
                    self.ballast.set(if has_ballast {
                        Ballast::Stored
                    } else {
                        Ballast::Absent
                    });
                    if let Err(error) = self.settle_sessions(sessions).await {
                        self.report_unless_passing(&error);
                    }
                    return self.check_open();
                }
                (Opened::WaitFor(creator), sessions, _) if sessions.contains(&(creator, true)) => {
                    self.recover(creator, Departure::Left).await?;
                }
                (Opened::WaitFor(creator), ..) => {
                    self.watch(creator);
                    alarm.wait().await;
                }
            }
        }
    }

    async fn settle_sessions(self: &Rc<Self>, sessions: Vec<(u64, bool)>) -> Result<(), Error> {
        sessions
            .iter()
            .for_each(|&(session, _)| self.watch(session));
        for (session, said_farewell) in sessions {
            if said_farewell {
                self.recover(session, Departure::Left).await?;
            } else {
                self.probe(&[session]).await?;
            }
        }
        Ok(())
    }

    fn on_loss(self: &Rc<Self>, loss: Loss) {
        match loss {
            Loss::Deleted => self.end(header::lost()),
            // Asking the app for its database in the middle of an upgrade could block that upgrade.
            Loss::Upgraded => self.is_trusted.set(false),
            Loss::Closed => {
                let reason = caused(
                    Code::Storage,
                    "The connection to IndexedDB was lost.",
                    "closed".into(),
                );
                self.in_flight
                    .borrow()
                    .iter()
                    .for_each(|transaction| transaction.abandon(reason.clone()));
                self.distrust();
            }
        }
    }
}

/// Empties the store first: that can be undone if it is BUSY, where deleting a database cannot.
pub async fn destroy(source: Source) -> Result<(), Error> {
    let db = Db::unopened(source, Settings::default()).await?;
    let cleared = async {
        let transaction = db.borrow_transaction("destroy").await?;
        transaction.clear()?;
        transaction.commit();
        transaction.ended().await
    };
    let cleared = cleared.await;
    db.end(super::db::closed());
    cleared?;
    db.distrust_neighbours();
    Channel::open(&db.database_name, Box::new(drop)).post(&Message::Notices(vec![Notice::Header]));
    db.connection.delete().await
}
