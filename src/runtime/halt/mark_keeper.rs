//! Keeps the rollback mark. It raises the mark as the ledger changes, shares it with this browser's
//! other tabs and later visits, and checks each transaction that may write against it.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use crate::engine::halt::mark::Mark;
use crate::engine::limits::MARK_INTERVAL_MS;
use crate::engine::store::codec::{decode, encode};
use crate::engine::{Code, Error, Ruling, View};
use crate::platform::mark::MarkStore;
use crate::platform::tab_local;
use crate::platform::time::{self, Timer};
use crate::runtime::commit::CommitWatcher;
use crate::runtime::peers::message::Message;
use crate::runtime::peers::session::Session;

// The keepers of this tab's handles. They pass the mark to each other directly, because a new handle may
// issue a number before the mark has been saved.
tab_local!(KEEPERS: RefCell<Vec<Weak<MarkKeeper>>>);

pub(crate) struct MarkKeeper {
    session: Rc<Session>,
    store: MarkStore,
    /// The store's id is empty until `open` has read it.
    mark: RefCell<Mark>,
    is_unsaved: Cell<bool>,
    next_save_ms: Cell<i64>,
    save_timer: RefCell<Option<Timer>>,
}

impl MarkKeeper {
    pub fn new(session: &Rc<Session>) -> Rc<Self> {
        let keeper = Rc::new(Self {
            session: session.clone(),
            store: MarkStore::new(&session.database_name),
            mark: RefCell::default(),
            is_unsaved: Cell::default(),
            next_save_ms: Cell::default(),
            save_timer: RefCell::default(),
        });
        KEEPERS.with(|keepers| {
            keepers
                .borrow_mut()
                .retain(|known| known.strong_count() > 0);
            keepers.borrow_mut().push(Rc::downgrade(&keeper));
        });
        keeper
    }

    /// Sets the store whose mark is kept, and takes over that mark from this tab's other handles. Marks
    /// of any other store are ignored from now on.
    pub fn follow(&self, store_id: &str) {
        self.mark.borrow_mut().store_id = store_id.into();
        for other in tab_keepers() {
            let mark = other.mark.borrow().clone();
            self.hear(&mark);
        }
    }

    /// Reads the saved mark. Called by `open`, and when the page wakes and may have missed messages.
    pub fn load(self: &Rc<Self>) -> impl Future<Output = ()> + use<> {
        self.hear_bytes(self.store.read_now());
        let keeper = self.clone();
        async move { keeper.hear_bytes(keeper.store.read().await) }
    }

    pub fn hear(&self, heard: &Mark) {
        let mut mark = self.mark.borrow_mut();
        if heard.store_id == mark.store_id {
            mark.ledger_version = mark.ledger_version.max(heard.ledger_version);
        }
    }

    pub fn ledger_version(&self) -> u64 {
        self.mark.borrow().ledger_version
    }

    /// Saves the mark now if it has risen. Also called before the page stops or the handle closes.
    pub fn save(self: &Rc<Self>) {
        let _timer = self.save_timer.take();
        if !self.is_unsaved.take() {
            return;
        }
        self.next_save_ms.set(time::deadline_ms(MARK_INTERVAL_MS));
        let mark = self.mark.borrow().clone();
        self.store.write(encode(&mark));
        self.session.post(&[Message::Mark(mark)]);
    }

    /// Saves the mark, and waits until that write has succeeded or failed.
    pub async fn flush(self: &Rc<Self>) {
        self.save();
        self.store.flush().await;
    }

    /// Saves the mark a last time. If the store has been lost, nothing is saved, so that no mark is left
    /// behind for it.
    pub fn end(self: &Rc<Self>, ending: &Error) {
        if ending.code == Code::StoreLost {
            self.is_unsaved.set(false);
            self.store.discard();
        }
        self.save();
        self.store.close();
    }

    pub async fn delete(&self) {
        self.store.delete().await;
    }

    fn hear_bytes(&self, bytes: Option<Vec<u8>>) {
        if let Some(mark) = bytes.and_then(|bytes| decode(&bytes)) {
            self.hear(&mark);
        }
    }
}

impl CommitWatcher for MarkKeeper {
    fn before_writes(&self, view: &mut View) -> Ruling<()> {
        self.mark.borrow().check(view)
    }

    fn after_ledger_change(self: Rc<Self>, ledger_version: u64) {
        let mark = Mark {
            ledger_version,
            ..self.mark.borrow().clone()
        };
        tab_keepers().iter().for_each(|keeper| keeper.hear(&mark));
        self.is_unsaved.set(true);
        let (keeper, left_ms) = (self.clone(), self.next_save_ms.get() - time::steady_ms());
        // Even a save that is due waits for a timer, so that the caller hears of the commit first.
        let start = || Timer::new(left_ms, Box::new(move || keeper.save()));
        self.save_timer.borrow_mut().get_or_insert_with(start);
    }
}

fn tab_keepers() -> Vec<Rc<MarkKeeper>> {
    KEEPERS.with(|keepers| keepers.borrow().iter().filter_map(Weak::upgrade).collect())
}
