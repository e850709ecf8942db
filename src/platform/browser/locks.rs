//! Web Locks. An owner takes its lock exclusively. Code that only watches or tests a lock takes it in
//! shared mode, so that one watcher never makes a free lock look taken to another, and a frozen watcher
//! that is granted the lock blocks no other.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;

use crate::platform::task::{self, Awaited, Returned};
use crate::platform::{Aborter, Alarm, Callback, Held, Holding, Signal, global, property};

// These bindings are declared here because web-sys marks its own as unstable.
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

/// A request for a lock. Dropping it withdraws the request, or releases the lock.
pub struct Exclusive {
    is_granted: Rc<Cell<bool>>,
    /// Settles early if the request is refused, as where there are no Web Locks.
    requested: Awaited,
    release: Function,
    _on_grant: Callback,
    _withdrawal: Option<Watch>,
    _held: Held,
}

/// A wait for a lock to be free. Dropping it ends the wait.
pub struct Watch(Aborter);

/// Waits for the lock. `None` where there are no Web Locks.
pub async fn acquire(name: &str) -> Option<Exclusive> {
    let alarm = Alarm::new();
    let lock = Exclusive::request(name, &alarm);
    while !lock.is_answered() {
        alarm.wait().await;
    }
    lock.is_granted.get().then_some(lock)
}

impl Exclusive {
    /// `alarm` rings when the request is answered.
    pub fn request(name: &str, alarm: &Rc<Alarm>) -> Self {
        let withdrawal = Watch(Aborter::default());
        let Signal(signal) = withdrawal.0.signal();
        Self::new(name, ("signal", signal.into()), Some(withdrawal), alarm)
    }

    /// Takes the lock from its holder, ahead of those who wait.
    pub fn steal(name: &str, alarm: &Rc<Alarm>) -> Self {
        Self::new(name, ("steal", JsValue::TRUE), None, alarm)
    }

    pub fn is_answered(&self) -> bool {
        self.is_granted.get() || self.requested.is_settled()
    }

    fn new(
        name: &str,
        option: (&str, JsValue),
        withdrawal: Option<Watch>,
        alarm: &Rc<Alarm>,
    ) -> Self {
        let mut release: Function = JsValue::UNDEFINED.unchecked_into();
        let released = Promise::new(&mut |resolve, _| release = resolve);
        let is_granted = Rc::new(Cell::new(false));
        let (granted, rung) = (is_granted.clone(), alarm.clone());
        // The lock is held until the returned promise resolves. If the grant comes after this request
        // was dropped, the callback returns nothing, which releases the lock at once.
        let on_grant = Callback::returning(move |_| {
            granted.set(true);
            rung.ring();
            released.clone().into()
        });
        let options = Object::new();
        _ = Reflect::set(&options, &option.0.into(), &option.1);
        let requested = manager().request(name, &options, &on_grant.function);
        Self {
            is_granted,
            requested: Awaited::new(requested, alarm.clone()),
            _held: Held::new(Holding::Lock, &release),
            release,
            _on_grant: on_grant,
            _withdrawal: withdrawal,
        }
    }
}

/// Whether nobody owns the lock. False where the browser cannot tell.
pub async fn is_free(name: &str) -> bool {
    task::settled(share(name, "ifAvailable", &JsValue::TRUE))
        .await
        .is_ok_and(|had| had.is_truthy())
}

pub fn watch(name: &str, on_free: Box<dyn FnOnce()>) -> Option<Watch> {
    let aborter = Aborter::default();
    let requested = share(name, "signal", &aborter.signal().0);
    task::spawn(async move {
        if task::settled(requested).await.is_ok() {
            on_free();
        }
    });
    Some(Watch(aborter))
}

/// The names of the locks that are held exclusively.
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

/// Takes a shared lock and releases it at once. The promise tells whether the lock was granted.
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

impl Drop for Exclusive {
    fn drop(&mut self) {
        _ = self.release.call0(&JsValue::UNDEFINED);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.abort(JsValue::UNDEFINED);
    }
}
