//! Web Locks. Owners lock exclusively. Watchers and probes share, so that they never hide a free
//! lock from each other, and a frozen watcher that inherits one blocks nobody.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use web_sys::AbortController;

use crate::host::task::{self, Returned};
use crate::host::{Alarm, global, property};

// web-sys gates these as unstable.
#[wasm_bindgen]
extern "C" {
    type LockManager;
    #[wasm_bindgen(method, catch)]
    fn request(
        this: &LockManager,
        name: &str,
        options: &Object,
        callback: &JsValue,
    ) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn query(this: &LockManager) -> Result<JsValue, JsValue>;
}

/// Dropping it releases the lock.
pub struct Held(Function);

/// Dropping it stops watching.
pub struct Watch(AbortController);

/// Waits for the lock. `None` where there are no Web Locks.
pub async fn acquire(name: &str) -> Option<Held> {
    let mut release = None;
    let released = Promise::new(&mut |resolve, _| release = Some(resolve));
    let (alarm, is_granted) = (Alarm::new(), Rc::new(Cell::new(false)));
    let callback = Closure::<dyn Fn() -> Promise>::new({
        let (alarm, is_granted) = (alarm.clone(), is_granted.clone());
        move || {
            is_granted.set(true);
            alarm.ring();
            released.clone()
        }
    });
    let requested = manager().request(name, &Object::new(), callback.as_ref());
    let refused = alarm.clone();
    task::spawn(async move {
        _ = task::settled(requested).await;
        refused.ring();
    });
    alarm.wait().await;
    release.filter(|_| is_granted.get()).map(Held)
}

/// False too where it cannot be told.
pub async fn is_free(name: &str) -> bool {
    task::settled(share(name, "ifAvailable", &JsValue::TRUE))
        .await
        .is_ok_and(|had| had.is_truthy())
}

pub fn watch(name: &str, on_free: Box<dyn FnOnce()>) -> Option<Watch> {
    let controller = AbortController::new().ok()?;
    let requested = share(name, "signal", &controller.signal());
    task::spawn(async move {
        if task::settled(requested).await.is_ok() {
            on_free();
        }
    });
    Some(Watch(controller))
}

/// Those held exclusively.
pub async fn held_names() -> Vec<String> {
    let snapshot = task::settled(manager().query()).await.unwrap_or_default();
    let held = property(&snapshot, "held")
        .dyn_into::<Array>()
        .unwrap_or_default();
    let owned = held
        .iter()
        .filter(|lock| property(lock, "mode") == "exclusive");
    owned
        .filter_map(|lock| property(&lock, "name").as_string())
        .collect()
}

/// Takes a shared lock and lets it go at once. The promise tells whether it was had.
fn share(name: &str, option: &str, value: &JsValue) -> Returned {
    let options = Object::new();
    Reflect::set(&options, &"mode".into(), &"shared".into())?;
    Reflect::set(&options, &option.into(), value)?;
    manager().request(name, &options, &global("Boolean"))
}

/// `undefined` outside secure contexts, where every request then fails.
fn manager() -> LockManager {
    property(&global("navigator"), "locks").unchecked_into()
}

impl Drop for Held {
    fn drop(&mut self) {
        _ = self.0.call0(&JsValue::UNDEFINED);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.abort();
    }
}
