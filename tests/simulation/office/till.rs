//! A device: its store, its tabs, and what the simulator knows it to hold.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use counterfoil::engine::backup::{Progress, Restore, read_whole};
use counterfoil::engine::series::Pruner;
use counterfoil::engine::store::memory::MemoryStore;
use counterfoil::engine::sync::contact::Token;
use counterfoil::engine::sync::state::State;
use counterfoil::engine::{Error, Key, Ruling, View};
use counterfoil::platform::zones::HostLocale;

use super::exchanging::Tab;
use super::ranges::Refill;

pub const DEVICE_FIELD: &str = "device";

pub struct Till {
    /// A copy has an id of its own.
    pub id: u64,
    pub store: MemoryStore,
    pub books: Books,
    /// The step at which this store was made, or parted from its original.
    pub born: u64,
    /// The claim that a copy shares with its original, if nothing on the device shows that it is a copy.
    pub inherited_claim: Option<Token>,
    pub tabs: [Tab; 3],
    pub refill: Option<Refill>,
    pub pruner: Option<Rc<RefCell<Pruner>>>,
}

/// What has happened in a store, its time as another's original included.
#[derive(Clone, Default)]
pub struct Books {
    /// The device number that the app gave the store before it had a head office.
    pub old_number: i64,
    /// The documents that the store holds, by ref.
    pub documents: BTreeMap<String, Entry>,
    /// The ref and the label of each event since the backfill ended, in order. An append has no ref.
    pub events: Vec<(Option<String>, String)>,
    pub appends: Vec<String>,
}

#[derive(Clone)]
pub struct Entry {
    /// The index of its series in `Shop::series`.
    pub series: usize,
    pub text: String,
    pub record: Key,
    /// How many voids, amendments and erasures of the document this store has seen.
    pub changes: usize,
}

impl Till {
    pub fn new(id: u64, born: u64) -> Self {
        let mut store = MemoryStore::new(Rc::new(HostLocale));
        store.seed = id;
        Self {
            id,
            store,
            books: Books::default(),
            born,
            inherited_claim: None,
            tabs: Default::default(),
            refill: None,
            pruner: None,
        }
    }

    /// A copy of the profile folder, with no tab open.
    pub fn copy(&mut self, id: u64, born: u64) -> Self {
        let mut copy = self.blank_twin(id, born);
        copy.store.records = self.store.records.clone();
        copy.store.cache = Default::default();
        let contact = copy.state().contact;
        copy.inherited_claim = (contact.turn.number > 0).then_some(contact.claim);
        copy
    }

    /// A new store that has been filled from a backup of this one. `None` if this one is too large to be
    /// read at once.
    pub fn restored_copy(&mut self, id: u64) -> Option<Self> {
        let records = self.must(read_whole)?;
        let mut copy = self.blank_twin(id, self.born);
        let mut records = Some(records);
        let mut progress = copy.must(|view| Restore::begin(view, "file"));
        while let Progress::UnderWay(restore) = progress {
            progress = match records.take() {
                Some(records) => copy.must(move |view| restore.put(view, &records)),
                None => copy.must(move |view| restore.finish(view, 0)),
            };
        }
        Some(copy)
    }

    pub fn is_connected(&self) -> bool {
        self.store.app_version.is_some()
    }

    pub fn state(&mut self) -> State {
        self.must(State::read)
    }

    pub fn run<R: 'static>(
        &mut self,
        rule: impl Fn(&mut View) -> Ruling<R> + 'static,
    ) -> Result<R, Error> {
        self.store.run(rule)
    }

    #[track_caller]
    pub fn must<R: 'static>(&mut self, rule: impl Fn(&mut View) -> Ruling<R> + 'static) -> R {
        self.run(rule).unwrap()
    }

    fn blank_twin(&self, id: u64, born: u64) -> Self {
        let mut twin = Self::new(id, born);
        twin.store.now_ms = self.store.now_ms;
        twin.store.app_version = self.store.app_version;
        twin.books = self.books.clone();
        twin
    }
}
