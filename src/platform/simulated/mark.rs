//! Where the one store's rollback mark lies.

use std::cell::RefCell;

use super::schedule::{device, tab};

pub struct MarkStore;

#[derive(Default)]
struct Saved(RefCell<Option<Vec<u8>>>);

impl MarkStore {
    pub fn new(_database_name: &str) -> Self {
        Self
    }

    /// Only a page has `localStorage`.
    pub fn read_now(&self) -> Option<Vec<u8>> {
        saved().filter(|_| tab().is_page)
    }

    pub async fn read(&self) -> Option<Vec<u8>> {
        saved()
    }

    pub fn write(&self, bytes: Vec<u8>) {
        if !tab().is_dead() {
            device().shared::<Saved>().0.replace(Some(bytes));
        }
    }

    pub async fn flush(&self) {}

    pub fn discard(&self) {}

    pub fn close(&self) {}

    pub async fn delete(&self) {
        device().shared::<Saved>().0.take();
    }
}

fn saved() -> Option<Vec<u8>> {
    device().shared::<Saved>().0.borrow().clone()
}
