//! The marks of the one store, in the `localStorage` that pages have and workers lack.

use std::cell::RefCell;

use super::schedule::{device, tab};

#[derive(Default)]
struct Saved(RefCell<Option<Vec<u8>>>);

pub fn load(_database_name: &str) -> Option<Vec<u8>> {
    let saved = device().shared::<Saved>().0.borrow().clone();
    saved.filter(|_| tab().is_page)
}

pub fn save(_database_name: &str, bytes: &[u8]) {
    if tab().is_page && !tab().is_dead() {
        device().shared::<Saved>().0.replace(Some(bytes.into()));
    }
}
