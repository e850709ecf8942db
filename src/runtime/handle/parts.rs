//! One open handle on a store. It holds the runtime's parts, passes each event to those that it
//! concerns, and closes them.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use super::sign_out;
use crate::engine::queue::Departure;
use crate::engine::store::definitions::Kind;
use crate::engine::store::header;
use crate::engine::store::notice::Notice;
use crate::engine::{Code, Error};
use crate::platform::store::Connection;
use crate::platform::task;
use crate::runtime::Settings;
use crate::runtime::commit::Committer;
use crate::runtime::halt::mark_keeper::MarkKeeper;
use crate::runtime::halt::watch::HaltWatch;
use crate::runtime::life::stage::{Life, closed};
use crate::runtime::liveness::Liveness;
use crate::runtime::liveness::expected_news::ExpectedNews;
use crate::runtime::numbering::{DateMemories, ImportOrder, SequenceCaches, Supplies};
use crate::runtime::peers::message::Message;
use crate::runtime::peers::news::News;
use crate::runtime::peers::session::{Change, Session};
use crate::runtime::queue::Queues;
use crate::runtime::sync::{Courier, Exchanger};

/// The callbacks that a handle gives its parts keep it alive until it ends.
pub struct Handle {
    pub life: Rc<Life>,
    pub session: Rc<Session>,
    pub committer: Rc<Committer>,
    pub queues: Rc<Queues>,
    pub sequence_caches: Rc<SequenceCaches>,
    pub date_memories: DateMemories,
    pub import_order: ImportOrder,
    pub supplies: Rc<Supplies>,
    pub(crate) halt_watch: Rc<HaltWatch>,
    pub(crate) mark_keeper: Rc<MarkKeeper>,
    /// How many of this handle's backups keep a journal. Closing the handle must end those journals.
    pub backups_under_way: Cell<usize>,
    /// The store's latest sign-out when `open` ran. A handle that replaces this one after a crash must
    /// find the same value.
    pub last_sign_out: Cell<Option<u64>>,
    /// The key field that holds the device's number, once this handle knows that the store has one.
    pub device_field: Rc<RefCell<Option<String>>>,
    /// Set in a handle that `connect` opened.
    pub exchanger: OnceCell<Rc<Exchanger>>,
    pub(crate) liveness: Rc<Liveness>,
    news: Rc<News>,
    expected_news: Rc<ExpectedNews>,
    connection: Rc<Connection>,
    settings: Settings,
}

impl Handle {
    pub(crate) fn new(
        connection: Rc<Connection>,
        database_name: String,
        settings: Settings,
    ) -> Rc<Self> {
        let (life, session) = (Life::new(), Session::new(database_name));
        let news = News::new(&life, &session);
        let mark_keeper = MarkKeeper::new(&session);
        let committer = Committer::new(
            &life,
            &session,
            &news,
            connection.clone(),
            settings,
            mark_keeper.clone(),
        );
        let liveness = Liveness::new(&life, &session, &committer, settings.unresponsive_after_ms);
        let sequence_caches = Rc::new(SequenceCaches::new(&committer));
        let device_field = Rc::default();
        let handle = Rc::new(Self {
            queues: Queues::new(&life, &session, &news, &committer, &liveness),
            halt_watch: HaltWatch::new(&life, &committer, &sequence_caches, &device_field),
            sequence_caches,
            mark_keeper,
            date_memories: DateMemories::default(),
            import_order: ImportOrder::default(),
            supplies: Supplies::new(&life, &session, &committer),
            backups_under_way: Cell::default(),
            last_sign_out: Cell::default(),
            device_field,
            exchanger: OnceCell::new(),
            expected_news: ExpectedNews::new(&life, &committer),
            life,
            session,
            committer,
            liveness,
            news,
            connection,
            settings,
        });
        let (ended, noticing) = (handle.clone(), handle.clone());
        handle
            .life
            .on_end(Box::new(move |error| ended.on_end(error)));
        handle
            .life
            .events
            .on_notice(Rc::new(move |notice| noticing.on_notice(notice)));
        handle
    }

    /// Ties the store to the head office that `courier` reaches, and keeps its log flowing there.
    pub fn connect(&self, field: &str, courier: Box<dyn Courier>) {
        self.device_field.replace(Some(field.into()));
        let start =
            || Exchanger::start((&self.life, &self.session), &self.supplies, field, courier);
        self.exchanger.get_or_init(start);
    }

    pub(crate) async fn begin_session(self: &Rc<Self>) {
        let handle = self.clone();
        self.session
            .begin(Rc::new(move |change| handle.on_session_change(change)))
            .await;
    }

    pub(super) fn resume_session(self: &Rc<Self>) {
        let handle = self.clone();
        self.session
            .resume(Rc::new(move |change| handle.on_session_change(change)));
    }

    /// Makes a second handle on the same store, with no session, so that one last transaction can run
    /// after this handle has ended.
    pub(super) fn sessionless_twin(&self) -> Rc<Self> {
        let name = self.session.database_name.clone();
        let twin = Self::new(self.connection.twin(), name, self.settings);
        twin.committer.watch_connection();
        twin
    }

    /// Closes the handle. This never fails, because the other sessions take back anything that cannot be
    /// released here.
    pub async fn close(&self) {
        let (life, alarm) = (&self.life, self.life.events.alarm());
        let is_first = life.begin_closing();
        if is_first {
            self.liveness.unwatch_all();
            self.queues.claims.abort_signals(&closed());
            life.events.ring_all();
        }
        while life.ending().is_none() && (!is_first || life.has_open_calls()) {
            alarm.wait().await;
        }
        // Workers' own calls are not among the open calls above, so wait for them separately.
        self.committer.flush().await;
        if self.holds_something() {
            let released = self
                .liveness
                .recover(self.session.id(), Departure::Left)
                .await;
            if released.is_err_and(|error| !error.code.is_final()) {
                self.liveness.say_farewell();
            }
        }
        self.mark_keeper.flush().await;
        life.end(closed());
    }

    fn on_end(&self, error: &Error) {
        if header::is_signed_out(error) {
            self.life.events.promise_news_of_end();
            // After a sign-out the store refuses this handle's calls. A farewell still gives its jobs
            // back, without counting a crash against them.
            if self.holds_something() {
                self.liveness.say_farewell();
            }
        }
        self.committer.end(error);
        self.mark_keeper.end(error);
        self.news.broadcast_gathered();
        self.session.end();
        self.liveness.unwatch_all();
        self.queues.claims.lose_all(error);
    }

    fn on_notice(&self, notice: &Notice) {
        match notice {
            Notice::Holding { session } => self.liveness.watch(*session),
            // This handle made the job ready, so all its workers look at once, even those that are not
            // first in the line of idle workers.
            Notice::Claimable { queue } => self.queues.standbys.wake_all(queue),
            Notice::Revoked { .. } => self.queues.claims.revoke(notice),
            Notice::Stalled { session, message } => self.queues.report_stall(*session, message),
            Notice::BallastSpent => self.committer.note_ballast_spent(),
            Notice::Header => {
                self.committer.distrust();
                self.halt_watch.look();
                self.life.events.ring(&Notice::Exchanged);
            }
            // Whoever follows the exchanges must also learn that there is more to send.
            Notice::Changed {
                kind: Kind::Series | Kind::Chain,
                ..
            } => self.life.events.ring(&Notice::Exchanged),
            _ => {}
        }
    }

    fn on_session_change(self: &Rc<Self>, change: Change) {
        match change {
            Change::Heard(messages) => self.hear(messages),
            Change::Misheard => self.catch_up(),
            Change::Freezing => self.stop_for_now(),
            Change::Resumed => self.wake(),
            Change::Leaving => {
                self.stop_for_now();
                if self.may_hold_something() {
                    self.liveness.say_farewell();
                }
            }
            Change::Left => {
                self.liveness.unwatch_all();
                let message = "The claim was given back when the page was left.";
                self.queues
                    .claims
                    .lose_all(&Error::new(Code::ClaimLost, message));
            }
            Change::Rejoined { earlier } => {
                earlier.inspect(|&earlier| self.liveness.recover_soon(earlier, Departure::Left));
                self.wake();
                self.catch_up();
            }
        }
    }

    fn hear(self: &Rc<Self>, messages: Vec<Message>) {
        for message in messages {
            match message {
                Message::Notices(notices) => {
                    notices.iter().for_each(|notice| self.hear_notice(notice))
                }
                Message::Ask(session)
                    if session == self.session.id() && self.session.is_awake() =>
                {
                    let is_holding = self.may_hold_something();
                    self.session.post(&[Message::Answer {
                        session,
                        is_holding,
                    }]);
                }
                Message::Ask(_) => {}
                Message::Answer {
                    session,
                    is_holding,
                } => self.liveness.hear_answer(session, is_holding),
                Message::Left(session) => self.liveness.recover_soon(session, Departure::Left),
                Message::Mark(mark) => self.mark_keeper.hear(&mark),
                Message::SignOut => sign_out::obey(self),
                Message::Owes { session, notices } => self.expected_news.note(session, notices),
                Message::Emptied { queue, retry_in_ms } => {
                    self.queues.standbys.hear_emptied(&queue, retry_in_ms)
                }
            }
        }
    }

    fn hear_notice(&self, notice: &Notice) {
        let Notice::Claimable { queue } = notice else {
            return self.life.events.deliver(notice);
        };
        self.queues.standbys.wake_first(queue);
        self.life.events.ring(notice);
    }

    /// Reads everything again. Called when this handle may have missed messages.
    fn catch_up(self: &Rc<Self>) {
        self.halt_watch.look();
        let handle = self.clone();
        task::spawn(async move {
            let look = async || {
                handle.expected_news.assume_everything().await?;
                handle.liveness.check_all().await
            };
            handle.life.persist(look).await;
        });
    }

    fn may_hold_something(&self) -> bool {
        self.holds_something() || self.committer.may_be_creator() || self.committer.is_in_flight()
    }

    fn holds_something(&self) -> bool {
        self.committer.is_creator()
            || !self.queues.claims.is_empty()
            || self.backups_under_way.get() > 0
    }

    /// Prepares for the page to be frozen or left. The transaction in flight is rolled back, because it
    /// would block every other tab while the page sleeps.
    fn stop_for_now(&self) {
        self.news.broadcast_gathered();
        self.mark_keeper.save();
        self.committer.interrupt();
        self.queues.standbys.step_all_out();
    }

    fn wake(&self) {
        self.liveness.restart_silence();
        task::spawn(self.mark_keeper.load());
        self.committer.wake();
        self.halt_watch.look();
        self.life.events.ring_all();
    }
}
