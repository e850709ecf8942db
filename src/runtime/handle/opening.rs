//! Opening and destroying a store, and its `onCreate`.
//!
//! The steps of opening run one after another. Overlapping the lock, the connection and `Intl` gains
//! nothing for a new store, and slows an existing one.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use crate::engine::limits::LOOK_AGAIN_MS;
use crate::engine::queue::Departure;
use crate::engine::sessions::sign_out;
use crate::engine::store::header::{self, Creation, Opened};
use crate::engine::store::notice::Notice;
use crate::engine::{Code, Error, SessionId, View};
use crate::platform::store::{Connection, Source};
use crate::platform::task::{self, Returned};
use crate::platform::{self, Alarm, Value, tab_local, time};
use crate::runtime::commit::{Access, Call, has_ballast};
use crate::runtime::life::stage::closed;
use crate::runtime::liveness::sessions_to_check;
use crate::runtime::peers::message::Message;
use crate::runtime::{Handle, Settings};

/// This tab's handles. They must learn that a store was destroyed or created before that call resolves,
/// and a broadcast would reach them too late.
#[derive(Default)]
struct Neighbours {
    handles: RefCell<Vec<Weak<Handle>>>,
    /// The sessions whose `onCreate` is running.
    creating: RefCell<Vec<SessionId>>,
}

tab_local!(NEIGHBOURS: Neighbours);

/// Calls the app's `onCreate`.
pub type OnCreate<'a> = &'a dyn Fn(&Rc<Handle>) -> Returned;

/// Fails with a coded error, or with what `on_create` threw.
pub async fn open(
    source: Source,
    settings: Settings,
    on_create: Option<OnCreate<'_>>,
) -> Result<Rc<Handle>, Value> {
    let called_at_ms = settings.called_at_ms.unwrap_or_else(time::now_ms);
    let may_be_inside = NEIGHBOURS.with(Neighbours::creating);
    let connection = Connection::new(source, settings.is_strict, settings.busy_timeout_ms);
    let database_name = connection.database_name().await?;
    let handle = Handle::new(connection, database_name, settings);
    register(&handle);
    handle.begin_session().await;
    let opening = Opening {
        handle: &handle,
        has_on_create: on_create.is_some(),
        may_be_inside,
        called_at_ms,
        deadline_ms: time::deadline_ms(settings.busy_timeout_ms),
    };
    if let Err(error) = opening.enter().await {
        handle.life.end(error.clone());
        return Err(error.into());
    }
    if let Some(on_create) = on_create.filter(|_| handle.committer.is_creator())
        && let Err(thrown) = create(&handle, on_create).await
    {
        handle.close().await;
        return Err(thrown);
    }
    Ok(handle)
}

/// Empties the store, and then deletes the database. Emptying comes first because it can be called off
/// if the store is busy, whereas a request to delete a database cannot be withdrawn.
pub async fn destroy(source: Source) -> Result<(), Error> {
    let connection = Connection::new(source, true, Settings::default().busy_timeout_ms);
    let database_name = connection.database_name().await?;
    let handle = Handle::new(connection.clone(), database_name, Settings::default());
    let cleared = async {
        let transaction = handle.committer.borrow_transaction("destroy").await?;
        transaction.clear()?;
        transaction.commit();
        transaction.ended().await
    };
    let cleared = cleared.await;
    handle.life.end(closed());
    cleared?;
    announce_new_header(&handle);
    handle.mark_keeper.delete().await;
    connection.delete().await
}

/// Lists a new handle among this tab's handles, and makes it listen for the loss of its connection.
pub(super) fn register(handle: &Rc<Handle>) {
    NEIGHBOURS.with(|neighbours| neighbours.add(handle));
    handle.committer.watch_connection();
}

/// Tells every other handle to read the header again. This works even if `handle` has no session.
pub(super) fn announce_new_header(handle: &Rc<Handle>) {
    distrust_neighbours(handle);
    handle.session.post_in_passing(&header_changed());
}

pub(super) fn new_store_id() -> String {
    format!("{:016x}{:016x}", platform::random(), platform::random())
}

async fn create(handle: &Rc<Handle>, on_create: OnCreate<'_>) -> Result<(), Value> {
    let session = handle.session.id();
    NEIGHBOURS.with(|neighbours| neighbours.set_creating(session, true));
    let returned = task::settled(on_create(handle)).await;
    NEIGHBOURS.with(|neighbours| neighbours.set_creating(session, false));
    returned?;
    let finish = |view: &mut View| header::end_creation(view, view.session(), Creation::Finished);
    let committer = handle.committer.clone();
    let call = Call::new("open", Access::Write, finish).on_end(move |ending| {
        if ending.is_ok() {
            committer.end_creation();
        }
    });
    Ok(handle.committer.run(call).await?)
}

fn distrust_neighbours(handle: &Rc<Handle>) {
    let handles = NEIGHBOURS.with(|neighbours| neighbours.handles.borrow().clone());
    for other in handles.iter().filter_map(Weak::upgrade) {
        if other.session.database_name == handle.session.database_name
            && !Rc::ptr_eq(&other, handle)
        {
            other.committer.distrust();
        }
    }
}

fn header_changed() -> [Message; 1] {
    [Message::Notices(vec![Notice::Header])]
}

/// The state of an `open` until the store admits it.
struct Opening<'a> {
    handle: &'a Rc<Handle>,
    has_on_create: bool,
    /// This tab's sessions whose `onCreate` was running when `open` was called. The call may have come
    /// from inside one of those, and then `open` and `onCreate` would wait for each other. There is no
    /// way to tell, so the wait for these sessions has a deadline.
    may_be_inside: Vec<SessionId>,
    called_at_ms: i64,
    /// The end of the wait for the sessions in `may_be_inside`.
    deadline_ms: i64,
}

impl Opening<'_> {
    async fn enter(&self) -> Result<(), Error> {
        let Handle {
            life,
            committer,
            liveness,
            session,
            ..
        } = &**self.handle;
        let alarm = Alarm::new();
        life.events.ring_on(Some(Notice::Header), &alarm);
        let new_id: Rc<str> = new_store_id().into();
        loop {
            let (offered_id, has_on_create) = (new_id.clone(), self.has_on_create);
            let halt_watch = self.handle.halt_watch.clone();
            let called_at_ms = self.called_at_ms;
            let open = move |view: &mut View| {
                let is_signed_out = sign_out::has_happened_since(view, called_at_ms);
                let has_ballast = has_ballast(view);
                let opened = header::open(view, &offered_id, has_on_create)?;
                let sessions = sessions_to_check(view);
                if is_signed_out? {
                    return Err(header::signed_out().into());
                }
                halt_watch.begin_at(view)?;
                Ok((opened, sessions?, has_ballast?, view.ledger_version()))
            };
            match committer
                .run(Call::new("open", Access::Upkeep, open).alone())
                .await?
            {
                (Opened::Admitted(admission), sessions, has_ballast, ledger_version) => {
                    // Tell the other handles if the store is new. If the app closed the old database and
                    // then deleted it, they got no event.
                    let is_new = *admission.store_id == *new_id;
                    if is_new {
                        distrust_neighbours(self.handle);
                        session.post(&header_changed());
                    }
                    self.handle.last_sign_out.set(admission.last_sign_out);
                    self.handle.mark_keeper.follow(&admission.store_id);
                    committer.admit(admission, has_ballast);
                    if !is_new {
                        self.look_for_rollback(ledger_version).await?;
                    }
                    if let Err(error) = liveness.check(sessions).await {
                        life.report_setback(&error);
                    }
                    return life.check_open();
                }
                (Opened::WaitFor(creator), sessions, ..) if sessions.contains(&(creator, true)) => {
                    liveness.recover(creator, Departure::Left).await?;
                }
                (Opened::WaitFor(creator), ..) => {
                    liveness.watch(creator);
                    alarm.wait_until(self.end_of_wait_ms(creator)?).await;
                }
            }
        }
    }

    /// Checks whether the store has been rolled back. The mark is above `ledger_version` after a
    /// rollback, but also if another tab has just issued a number. An empty write tells the two apart,
    /// because every transaction that may write checks the mark, and halts the store after a rollback.
    async fn look_for_rollback(&self, ledger_version: u64) -> Result<(), Error> {
        let Handle {
            committer,
            mark_keeper,
            ..
        } = &**self.handle;
        mark_keeper.load().await;
        if mark_keeper.ledger_version() > ledger_version {
            committer
                .run(Call::new("open", Access::Upkeep, |_| Ok(())))
                .await?;
        }
        Ok(())
    }

    fn end_of_wait_ms(&self, creator: SessionId) -> Result<i64, Error> {
        let look_again_ms = time::deadline_ms(LOOK_AGAIN_MS);
        if !self.may_be_inside.contains(&creator) {
            return Ok(look_again_ms);
        }
        if time::steady_ms() < self.deadline_ms {
            return Ok(look_again_ms.min(self.deadline_ms));
        }
        let message = "open waited busyTimeoutMs for this store's onCreate, which is running in this \
                       same tab. Inside onCreate, use the handle that it is given.";
        Err(Error::new(Code::Busy, message))
    }
}

impl Neighbours {
    fn add(&self, handle: &Rc<Handle>) {
        let mut handles = self.handles.borrow_mut();
        handles.retain(|handle| handle.strong_count() > 0);
        handles.push(Rc::downgrade(handle));
    }

    fn creating(&self) -> Vec<SessionId> {
        self.creating.borrow().clone()
    }

    fn set_creating(&self, session: SessionId, is_creating: bool) {
        let mut creating = self.creating.borrow_mut();
        creating.retain(|&other| other != session);
        creating.extend(is_creating.then_some(session));
    }
}
