//! A handle's session: a Web Lock that shows that it is alive, and a channel to the other sessions. The
//! session tracks its page as that is frozen, left and restored. A restored page gets a new session id.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::message::{self, Message};
use crate::engine::SessionId;
use crate::platform::channel::Channel;
use crate::platform::{self, Listener, PageEvent, lifecycle, locks, task};

/// This bit is set in the id of a session that holds a lock. If a session has no lock, the others can
/// detect its death only by its silence.
const HAS_LOCK: SessionId = 1;
/// The id of a session that has not begun.
const NO_ID: SessionId = 0;

enum Presence {
    /// Before the session begins and after it ends. `destroy` runs its transaction with no session.
    Absent,
    Present {
        channel: Channel,
        _lock: Option<locks::Exclusive>,
    },
    /// The page has been left, and may lie in the back/forward cache.
    Hidden,
    /// The session waits for the lock of its next id.
    Rejoining,
}

pub(crate) enum Change {
    Heard(Vec<Message>),
    /// A broadcast could not be read, as when a later release sent it.
    Misheard,
    Freezing,
    Resumed,
    /// The page is being left. The lock and the channel are released once this change has been handled.
    Leaving,
    Left,
    Rejoined {
        /// `None` if the earlier session was that of a crashed instance of the wasm.
        earlier: Option<SessionId>,
    },
}

pub struct Session {
    pub database_name: String,
    id: Cell<SessionId>,
    presence: RefCell<Presence>,
    /// A page can be frozen whether it is present or hidden.
    is_frozen: Cell<bool>,
    page_listeners: RefCell<Vec<Listener>>,
    /// `None` once the session has ended.
    hook: RefCell<Option<ChangeHook>>,
}

type ChangeHook = Rc<dyn Fn(Change)>;

impl Session {
    pub(crate) fn new(database_name: String) -> Rc<Self> {
        Rc::new(Self {
            database_name,
            id: Cell::new(NO_ID),
            presence: RefCell::new(Presence::Absent),
            is_frozen: Cell::new(false),
            page_listeners: RefCell::default(),
            hook: RefCell::default(),
        })
    }

    pub(crate) async fn begin(self: &Rc<Self>, hook: ChangeHook) {
        self.hook.replace(Some(hook));
        if self.join().await {
            self.follow_page();
        }
    }

    /// Begins the session without waiting for its lock, as when a page comes back. Transactions wait
    /// until the lock has been granted.
    pub(crate) fn resume(self: &Rc<Self>, hook: ChangeHook) {
        self.hook.replace(Some(hook));
        self.follow_page();
        self.rejoin();
    }

    pub fn id(&self) -> SessionId {
        self.id.get()
    }

    /// Only a session that is awake may begin a transaction or answer an ask.
    pub(crate) fn is_awake(&self) -> bool {
        !self.is_frozen.get() && !self.has_left()
    }

    pub(crate) fn has_left(&self) -> bool {
        matches!(
            *self.presence.borrow(),
            Presence::Hidden | Presence::Rejoining
        )
    }

    pub(crate) fn post(&self, messages: &[Message]) {
        if let Presence::Present { channel, .. } = &*self.presence.borrow() {
            channel.post(&message::encode(messages));
        }
    }

    /// Posts through a temporary channel, for a session that has none of its own. An ended session has
    /// none. Nor has a page that has been left, since an open channel would keep it out of the
    /// back/forward cache.
    pub(crate) fn post_in_passing(&self, messages: &[Message]) {
        Channel::open(&self.database_name, Box::new(|_| {})).post(&message::encode(messages));
    }

    /// Gives up every claim, with no failure or crash counted against the jobs, and continues under a
    /// new id.
    pub(crate) fn renew(self: &Rc<Self>) {
        if self.hook.borrow().is_some() && !self.has_left() {
            self.leave();
            self.rejoin();
        }
    }

    pub(crate) fn end(&self) {
        self.hook.take();
        self.page_listeners.take();
        self.presence.replace(Presence::Absent);
    }

    /// The sessions whose locks are held. The list may be out of date by the time that it is returned.
    pub async fn living(&self) -> Vec<SessionId> {
        let (prefix, names) = (self.lock_prefix() + "session/", locks::held_names().await);
        let mut living = Vec::new();
        for name in &names {
            if let Some(id) = name.strip_prefix(&prefix)
                && let Ok(id @ 0..) = id.parse::<i64>()
            {
                living.push(id as SessionId);
            }
        }
        living
    }

    /// The name of one of this store's locks, cut to fit WebKit's limit on the length of lock names.
    pub(crate) fn lock_name(&self, purpose: &str) -> String {
        (self.lock_prefix() + purpose).chars().take(500).collect()
    }

    /// The name of a session's lock. The name is never cut, since two sessions must never share a lock.
    pub(crate) fn lock_name_of(&self, session: SessionId) -> String {
        format!("{}session/{session}", self.lock_prefix())
    }

    fn lock_prefix(&self) -> String {
        format!("counterfoil/{}/", self.database_name)
    }

    /// Takes a new id, with its lock and a channel. Returns false if they are no longer wanted when the
    /// lock is granted, because the session ended, the page was left, or another `join` finished first.
    async fn join(self: &Rc<Self>) -> bool {
        // Ids go into keys, so they stay within JavaScript's exact integers.
        let id = platform::random() >> 12 | HAS_LOCK;
        let lock = locks::acquire(&self.lock_name_of(id)).await;
        let is_wanted = self.hook.borrow().is_some()
            && matches!(
                *self.presence.borrow(),
                Presence::Absent | Presence::Rejoining
            );
        if is_wanted {
            let session = self.clone();
            let hear = move |bytes: &[u8]| {
                session.tell(message::decode(bytes).map_or(Change::Misheard, Change::Heard))
            };
            self.id
                .set(if lock.is_some() { id } else { id & !HAS_LOCK });
            self.presence.replace(Presence::Present {
                channel: Channel::open(&self.database_name, Box::new(hear)),
                _lock: lock,
            });
        }
        is_wanted
    }

    fn follow_page(self: &Rc<Self>) {
        let session = self.clone();
        let on_event = Rc::new(move |event| session.on_page_event(event));
        self.page_listeners.replace(lifecycle::listen(on_event));
    }

    fn on_page_event(self: &Rc<Self>, event: PageEvent) {
        let is_hidden = matches!(*self.presence.borrow(), Presence::Hidden);
        match event {
            PageEvent::Freeze => {
                self.is_frozen.set(true);
                self.tell(Change::Freezing);
            }
            PageEvent::Resume => {
                self.is_frozen.set(false);
                self.tell(Change::Resumed);
            }
            PageEvent::Hide => self.leave(),
            PageEvent::Show if is_hidden => self.rejoin(),
            PageEvent::Show => {}
        }
    }

    /// Releases the lock and the channel as the page is left. Otherwise a page in the back/forward cache
    /// would keep its lock.
    fn leave(&self) {
        if !self.has_left() {
            self.tell(Change::Leaving);
        }
        self.presence.replace(Presence::Hidden);
        self.tell(Change::Left);
    }

    fn rejoin(self: &Rc<Self>) {
        self.presence.replace(Presence::Rejoining);
        let (session, earlier) = (self.clone(), Some(self.id()).filter(|&id| id != NO_ID));
        task::spawn(async move {
            if session.join().await {
                session.tell(Change::Rejoined { earlier });
            }
        });
    }

    fn tell(&self, change: Change) {
        let hook = self.hook.borrow().clone();
        if let Some(hook) = hook {
            hook(change);
        }
    }
}

pub fn has_lock(session: SessionId) -> bool {
    session & HAS_LOCK != 0
}
