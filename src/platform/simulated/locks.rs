//! Web Locks. A frozen tab keeps the locks that it holds, and is still granted those that it waits for.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::schedule::{Tab, device, tab};
use crate::platform::Alarm;

#[derive(Default)]
struct Manager {
    is_available: Cell<bool>,
    /// All requests, oldest first. The first request for each name holds that lock.
    requests: RefCell<Vec<Rc<Request>>>,
}

struct Request {
    name: String,
    tab: Rc<Tab>,
    /// A shared request lets go as soon as it is granted.
    is_shared: bool,
    on_grant: Cell<Option<Box<dyn FnOnce()>>>,
}

/// Dropping it withdraws the request, or releases the lock.
pub struct Exclusive {
    request: Option<Rc<Request>>,
    is_answered: Rc<Cell<bool>>,
}

/// Dropping it stops watching.
pub struct Watch(Rc<Request>);

impl Exclusive {
    /// `alarm` rings when the request is answered.
    pub fn request(name: &str, alarm: &Rc<Alarm>) -> Self {
        let is_answered = Rc::new(Cell::new(false));
        let (answered, alarm) = (is_answered.clone(), alarm.clone());
        let on_answer = Box::new(move || {
            answered.set(true);
            alarm.ring();
        });
        let request = match manager().is_available.get() {
            true => Some(enqueue(name, false, on_answer)),
            false => {
                device().soon(Some(&tab()), on_answer);
                None
            }
        };
        Self {
            request,
            is_answered,
        }
    }

    pub fn steal(name: &str, alarm: &Rc<Alarm>) -> Self {
        let lock = Self::request(name, alarm);
        let manager = manager();
        let holder = manager
            .requests
            .borrow()
            .iter()
            .position(|request| request.name == name);
        if let Some(holder) = holder.filter(|&holder| holder + 1 < manager.requests.borrow().len())
        {
            let _stolen = manager.requests.borrow_mut().swap_remove(holder);
            manager.grant();
        }
        lock
    }

    pub fn is_answered(&self) -> bool {
        self.is_answered.get()
    }
}

/// `None` where there are no Web Locks.
pub async fn acquire(name: &str) -> Option<Exclusive> {
    let alarm = Alarm::new();
    let lock = Exclusive::request(name, &alarm);
    alarm.wait().await;
    lock.request.is_some().then_some(lock)
}

pub async fn is_free(name: &str) -> bool {
    let (alarm, manager) = (Alarm::new(), manager());
    let is_free = manager.is_available.get()
        && manager
            .requests
            .borrow()
            .iter()
            .all(|request| request.name != name);
    let answered = alarm.clone();
    device().soon(Some(&tab()), Box::new(move || answered.ring()));
    alarm.wait().await;
    is_free
}

pub fn watch(name: &str, on_free: Box<dyn FnOnce()>) -> Option<Watch> {
    manager()
        .is_available
        .get()
        .then(|| Watch(enqueue(name, true, on_free)))
}

pub async fn held_names() -> Vec<String> {
    let requests = manager().requests.borrow().clone();
    let owners = requests.iter().filter(|request| !request.is_shared);
    owners.map(|request| request.name.clone()).collect()
}

pub(super) fn set_available(is_available: bool) {
    manager().is_available.set(is_available);
}

pub(super) fn release_all(tab: &Rc<Tab>) {
    manager().remove(&|request| Rc::ptr_eq(&request.tab, tab));
}

fn manager() -> Rc<Manager> {
    device().shared()
}

fn enqueue(name: &str, is_shared: bool, on_grant: Box<dyn FnOnce()>) -> Rc<Request> {
    let request = Rc::new(Request {
        name: name.into(),
        tab: tab(),
        is_shared,
        on_grant: Cell::new(Some(on_grant)),
    });
    if !request.tab.is_dead() {
        manager().requests.borrow_mut().push(request.clone());
        manager().grant();
    }
    request
}

impl Manager {
    fn remove(&self, matches: &dyn Fn(&Rc<Request>) -> bool) {
        let _removed: Vec<_> = self
            .requests
            .borrow_mut()
            .extract_if(.., |request| matches(request))
            .collect();
        self.grant();
    }

    fn grant(&self) {
        let mut kept: Vec<Rc<Request>> = Vec::new();
        for request in self.requests.take() {
            let is_first = kept.iter().all(|earlier| earlier.name != request.name);
            if is_first && let Some(on_grant) = request.on_grant.take() {
                device().soon(Some(&request.tab), on_grant);
            }
            if !(is_first && request.is_shared) {
                kept.push(request);
            }
        }
        self.requests.replace(kept);
    }
}

impl Drop for Exclusive {
    fn drop(&mut self) {
        if let Some(own) = &self.request {
            manager().remove(&|request| Rc::ptr_eq(request, own));
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        manager().remove(&|request| Rc::ptr_eq(request, &self.0));
    }
}
