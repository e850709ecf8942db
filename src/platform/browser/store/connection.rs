//! The connection to our own database or the app's, made again whenever it is lost.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use idb::{Database, Factory, ObjectStoreParams};
use js_sys::{Function, Object, Reflect};
use wasm_bindgen::prelude::*;
use web_sys::{IdbDatabase, IdbOpenDbRequest, IdbTransaction};

use super::failure::{self, from_browser, from_idb};
use super::{Loss, Mode, STORE_NAME, Transaction, joining};
use crate::engine::store::header;
use crate::engine::{Code, Error};
use crate::platform::error::caused;
use crate::platform::task::Awaited;
use crate::platform::value::describe;
use crate::platform::{Alarm, Held, Holding, Listener, property, realm, time};

#[wasm_bindgen]
extern "C" {
    type Durable;
    // The idb crate cannot set durability.
    #[wasm_bindgen(method, catch)]
    fn transaction(
        this: &Durable,
        stores: &JsValue,
        mode: &str,
        options: &Object,
    ) -> Result<IdbTransaction, JsValue>;
}

#[derive(Clone)]
pub enum Source {
    /// The store's name.
    Own(String),
    /// The `connection` option.
    App(Function),
    /// The name of the database that holds a rollback mark. It is made again whenever it is missing.
    Mark(String),
}

pub struct Connection {
    source: Source,
    options: Object,
    /// How long the app may take to give its database.
    timeout_ms: i64,
    current: RefCell<Option<Current>>,
    /// Whether a connection has been made before. Only the first may create the database, because
    /// creating it again would hide the fact that it was wiped.
    has_connected: Cell<bool>,
    on_loss: OnceCell<Box<dyn Fn(Loss)>>,
}

struct Current {
    database: IdbDatabase,
    _listeners: [Listener; 2],
    /// `None` for the app's database, which is the app's to close.
    held: Option<Held>,
}

impl Connection {
    pub fn new(source: Source, is_strict: bool, timeout_ms: i64) -> Rc<Self> {
        let options = Object::new();
        let durability = if is_strict { "strict" } else { "default" };
        _ = Reflect::set(&options, &"durability".into(), &durability.into());
        let (current, has_connected, on_loss) = Default::default();
        Rc::new(Self {
            source,
            options,
            timeout_ms,
            current,
            has_connected,
            on_loss,
        })
    }

    /// Another connection to the same database, which must exist.
    pub fn twin(&self) -> Rc<Self> {
        Rc::new(Self {
            source: self.source.clone(),
            options: self.options.clone(),
            timeout_ms: self.timeout_ms,
            current: RefCell::default(),
            has_connected: Cell::new(true),
            on_loss: OnceCell::new(),
        })
    }

    /// Keeps this connection from creating the database. The store is known to have existed, so a
    /// missing database means that it was wiped.
    pub fn forbid_creating(&self) {
        self.has_connected.set(true);
    }

    pub fn on_loss(&self, callback: Box<dyn Fn(Loss)>) {
        self.on_loss.get_or_init(|| callback);
    }

    /// The IndexedDB database's name. Ours has a prefix, so that it is never one of the app's.
    pub async fn database_name(self: &Rc<Self>) -> Result<String, Error> {
        match &self.source {
            Source::Own(name) => factory().map(|_| own_name(name)),
            Source::Mark(name) => Ok(name.clone()),
            Source::App(_) => Ok(self.connect().await?.name()),
        }
    }

    pub async fn connect(self: &Rc<Self>) -> Result<IdbDatabase, Error> {
        if let Some(database) = self.database() {
            return Ok(database);
        }
        let database = match &self.source {
            Source::Own(name) => open_own(&own_name(name), !self.has_connected.get()).await?,
            Source::Mark(name) => open_own(name, true).await?,
            Source::App(connect) => ask_app(connect, self.timeout_ms).await?,
        };
        self.check_store(&database)?;
        let listen = |event, loss: fn(&JsValue) -> Loss| {
            let connection = self.clone();
            Listener::new(&database, event, move |event| connection.lose(loss(&event)))
        };
        let by_version = |event: &JsValue| match property(event, "newVersion").is_null() {
            true => Loss::Deleted,
            false => Loss::Upgraded,
        };
        let listeners = [
            listen("close", |_| Loss::Closed),
            listen("versionchange", by_version),
        ];
        self.has_connected.set(true);
        let is_own = !matches!(self.source, Source::App(_));
        self.current.replace(Some(Current {
            database: database.clone(),
            _listeners: listeners,
            held: is_own.then(|| Held::new(Holding::Closable, &database)),
        }));
        Ok(database)
    }

    /// Begins a transaction. If that fails, the connection is dropped, and the next `connect` makes a
    /// new one.
    pub fn begin(&self, mode: Mode) -> Result<Rc<Transaction>, Error> {
        let closed = |thrown| {
            self.disconnect();
            let message = match self.source {
                Source::Own(_) | Source::Mark(_) => "The connection to IndexedDB was lost.",
                Source::App(_) => {
                    "The database is closed. options.connection must give an open one."
                }
            };
            caused(Code::Storage, message, thrown)
        };
        let database = self.database().ok_or_else(|| closed(JsValue::UNDEFINED))?;
        let stores = match mode {
            Mode::WriteAll => js_sys::Array::from(&database.object_store_names()).into(),
            _ => STORE_NAME.into(),
        };
        let access = if mode == Mode::Read {
            "readonly"
        } else {
            "readwrite"
        };
        let database: &Durable = database.unchecked_ref();
        let begin = || database.transaction(&stores, access, &self.options);
        let mut raw = begin();
        if mode != Mode::Delete && raw.as_ref().is_ok_and(Transaction::only_deletes) {
            raw = begin();
        }
        if let (Mode::WriteAll, Ok(lent)) = (mode, &raw) {
            joining::mark_as_ours(lent);
        }
        raw.and_then(Transaction::new).map_err(closed)
    }

    pub fn disconnect(&self) {
        if let Some(current) = self.current.take()
            && current.held.is_some()
        {
            current.database.close();
        }
    }

    /// Deletes our own database. One that a frozen tab holds open goes when that tab wakes.
    pub async fn delete(&self) -> Result<(), Error> {
        self.disconnect();
        let name = match &self.source {
            Source::Own(name) => own_name(name),
            Source::Mark(name) => name.clone(),
            Source::App(_) => return Ok(()),
        };
        delete_own(&name).await
    }

    fn database(&self) -> Option<IdbDatabase> {
        self.current
            .borrow()
            .as_ref()
            .map(|current| current.database.clone())
    }

    fn lose(&self, loss: Loss) {
        self.disconnect();
        if let Some(on_loss) = self.on_loss.get() {
            on_loss(loss);
        }
    }

    fn check_store(&self, database: &IdbDatabase) -> Result<(), Error> {
        let declare = |problem| {
            Err(Error::invalid(format!(
                "The object store \"counterfoil\" of database \"{}\" {problem}. Declare it in a new \
                 version of the schema: `counterfoil: \"\"` in Dexie, or \
                 createObjectStore(\"counterfoil\").",
                database.name()
            )))
        };
        if !database.object_store_names().contains(STORE_NAME) {
            return if self.has_connected.get() {
                Err(header::lost())
            } else {
                declare("is missing")
            };
        }
        if matches!(self.source, Source::App(_))
            && let Ok(transaction) = database.transaction_with_str(STORE_NAME)
            && let Ok(store) = transaction.object_store(STORE_NAME)
            && !property(&store, "keyPath").is_null()
        {
            return declare("must have no key path");
        }
        Ok(())
    }
}

fn own_name(name: &str) -> String {
    format!("counterfoil:{name}")
}

fn factory() -> Result<Factory, Error> {
    let message = "There is no IndexedDB here. Call open in a browser, not on the server; in Node \
                   tests, import \"fake-indexeddb/auto\" first.";
    Factory::new().map_err(|_| Error::new(Code::Unsupported, message))
}

pub(super) async fn delete_own(name: &str) -> Result<(), Error> {
    let request = IdbOpenDbRequest::from(factory()?.delete(name).map_err(from_idb)?);
    let alarm = Alarm::new();
    let _listeners =
        ["success", "error", "blocked"].map(|event| Listener::ringing(&request, event, &alarm));
    alarm.wait().await;
    Ok(())
}

pub(super) async fn open_own(name: &str, may_create: bool) -> Result<IdbDatabase, Error> {
    let request = IdbOpenDbRequest::from(factory()?.open(name, None).map_err(from_idb)?);
    let _held = Held::new(Holding::Opening, &request);
    let (alarm, upgrading) = (Alarm::new(), request.clone());
    let _listeners = ["success", "error"].map(|event| Listener::ringing(&request, event, &alarm));
    let _upgrade = Listener::new(&request, "upgradeneeded", move |_| {
        if may_create && let Ok(database) = upgrading.result() {
            let database = Database::from(database.unchecked_into::<IdbDatabase>());
            _ = database.create_object_store(STORE_NAME, ObjectStoreParams::new());
        } else if let Some(transaction) = upgrading.transaction() {
            _ = transaction.abort();
        }
    });
    alarm.wait().await;
    match request.error().map_err(from_browser)?.map(JsValue::from) {
        Some(thrown) if !may_create && failure::name(&thrown) == "AbortError" => {
            Err(header::lost())
        }
        Some(thrown) => Err(from_browser(thrown)),
        None => Ok(request.result().map_err(from_browser)?.unchecked_into()),
    }
}

async fn ask_app(connect: &Function, timeout_ms: i64) -> Result<IdbDatabase, Error> {
    let (alarm, deadline_ms) = (Alarm::new(), time::deadline_ms(timeout_ms));
    let awaited = Awaited::new(connect.call0(&JsValue::UNDEFINED), alarm.clone());
    alarm.wait_until(deadline_ms).await;
    while !awaited.is_settled() && time::steady_ms() < deadline_ms {
        alarm.wait_until(deadline_ms).await;
    }
    let answer = awaited.take().ok_or_else(|| {
        let message = format!(
            "options.connection gave no database in {timeout_ms} ms. If an upgrade needs longer, await \
             it before open, or raise busyTimeoutMs."
        );
        Error::new(Code::Timeout, message)
    })?;
    let answer = answer.map_err(|thrown| match failure::is_denial(&thrown) {
        true => from_browser(thrown),
        false => caused(Code::Storage, "options.connection failed.", thrown),
    })?;
    // The idb library's proxy passes for an IDBDatabase, but its transactions are not plain ones.
    let database = realm::cast::<IdbDatabase>(&answer, "[object IDBDatabase]")
        .filter(|database| !property(database, "getAllFromIndex").is_function());
    database.cloned().ok_or_else(|| {
        Error::invalid(format!(
            "options.connection must give an open IDBDatabase, such as Dexie's backendDB() or \
             idb's unwrap(db), not {}.",
            describe(&answer)
        ))
    })
}
