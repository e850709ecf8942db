//! Stores the rollback mark in two places, since neither is enough alone.
//!
//! An IndexedDB database of its own can be reached by workers, and has room when `localStorage` is full.
//! `localStorage` can be written by a page that is closing, and stays behind when the whole of IndexedDB
//! is copied. A failed write to either only leaves the mark out of date, so failures are not reported.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::Reflect;
use wasm_bindgen::JsValue;

use super::store::{Connection, Mode, Source};
use crate::engine::store::plan::Write;
use crate::engine::store::record::Stored;
use crate::engine::{Error, Key};
use crate::platform::{Alarm, global, property, task, time};

/// A frozen tab can hold the mark's database, and must not hold up an `open` or a `close` for long.
const PATIENCE_MS: i64 = 1_000;

pub struct MarkStore(Rc<Homes>);

struct Homes {
    /// Names both the database and the item in `localStorage`.
    name: String,
    connection: Rc<Connection>,
    unwritten: Cell<Option<Vec<u8>>>,
    is_writing: Cell<bool>,
    is_closed: Cell<bool>,
    /// Rings when the writing ends.
    alarm: Rc<Alarm>,
}

impl MarkStore {
    pub fn new(database_name: &str) -> Self {
        let name = format!("counterfoil/marks/{database_name}");
        Self(Rc::new(Homes {
            connection: Connection::new(Source::Mark(name.clone()), false, PATIENCE_MS),
            name,
            unwritten: Cell::default(),
            is_writing: Cell::default(),
            is_closed: Cell::default(),
            alarm: Alarm::new(),
        }))
    }

    /// The mark in `localStorage`, where each byte is one character.
    pub fn read_now(&self) -> Option<Vec<u8>> {
        let text = property(&local_storage(), &self.0.name).as_string()?;
        Some(text.chars().map(|letter| letter as u8).collect())
    }

    /// The mark in the database.
    pub async fn read(&self) -> Option<Vec<u8>> {
        let (homes, alarm, found) = (self.0.clone(), Alarm::new(), Rc::new(Cell::new(None)));
        let (rung, answer) = (alarm.clone(), found.clone());
        task::spawn(async move {
            answer.set(homes.read().await.ok().flatten());
            homes.release();
            rung.ring();
        });
        alarm.wait_until(time::deadline_ms(PATIENCE_MS)).await;
        found.take()
    }

    pub fn write(&self, bytes: Vec<u8>) {
        let homes = self.0.clone();
        if homes.is_closed.get() {
            return;
        }
        let text: String = bytes.iter().copied().map(char::from).collect();
        _ = Reflect::set(&local_storage(), &(&homes.name).into(), &text.into());
        homes.unwritten.set(Some(bytes));
        if !homes.is_writing.replace(true) {
            task::spawn(homes.write_all());
        }
    }

    pub async fn flush(&self) {
        let deadline_ms = time::deadline_ms(PATIENCE_MS);
        while self.0.is_writing.get() && time::steady_ms() < deadline_ms {
            self.0.alarm.wait_until(deadline_ms).await;
        }
    }

    /// Drops a write that has not begun.
    pub fn discard(&self) {
        self.0.unwritten.take();
    }

    /// Refuses further writes and closes the connection. A write that was already asked for still
    /// finishes.
    pub fn close(&self) {
        self.0.is_closed.set(true);
        self.0.release();
    }

    pub async fn delete(&self) {
        _ = Reflect::delete_property(&local_storage().into(), &(&self.0.name).into());
        _ = self.0.connection.delete().await;
    }
}

impl Homes {
    async fn read(&self) -> Result<Option<Vec<u8>>, Error> {
        self.connection.connect().await?;
        self.connection.begin(Mode::Read)?.read_bytes(&key()).await
    }

    async fn write_all(self: Rc<Self>) {
        while self.connection.connect().await.is_ok()
            && let Some(bytes) = self.unwritten.take()
            && let Ok(transaction) = self.connection.begin(Mode::Write)
        {
            let write = Write::Put(key(), Stored { bytes, value: None });
            if transaction.send(&[], &[write]).is_ok() {
                transaction.commit();
                _ = transaction.ended().await;
            }
        }
        self.is_writing.set(false);
        self.alarm.ring();
        self.release();
    }

    /// Closes the connection if `close` has been called and no write is under way. Reads and writes call
    /// this when they end, because `close` may have come while they were connecting.
    fn release(&self) {
        if self.is_closed.get() && !self.is_writing.get() {
            self.connection.disconnect();
        }
    }
}

fn key() -> Key {
    Key::new("mark")
}

/// `undefined` in a worker.
fn local_storage() -> JsValue {
    property(&global("window"), "localStorage")
}
