//! A tab's microtasks, and promises.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::{Context, Wake, Waker};

use super::Value;
use super::schedule::tab;
use crate::platform::Alarm;

/// What a function of the app's returned or threw.
pub type Returned = Result<Value, Value>;

pub type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + 'a>>;

/// More microtasks than this in one event is a loop that would hang a real tab.
const MOST_IN_ONE_EVENT: usize = 1_000_000;

#[derive(Default)]
pub struct Tasks {
    waiting: RefCell<BTreeMap<u64, (Boxed<'static, ()>, Waker)>>,
    woken: Arc<Mutex<VecDeque<u64>>>,
    last_id: Cell<u64>,
}

struct Wakeup(u64, Arc<Mutex<VecDeque<u64>>>);

#[derive(Clone, Default)]
pub struct Promise(Rc<Settlement>);

#[derive(Default)]
struct Settlement {
    outcome: RefCell<Option<Returned>>,
    alarms: RefCell<Vec<Rc<Alarm>>>,
}

/// What a promise settles with.
pub struct Awaited {
    promise: Promise,
    is_taken: Cell<bool>,
}

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.1
            .lock()
            .expect("there is one thread")
            .push_back(self.0);
    }
}

impl Tasks {
    pub fn run_woken(&self) {
        for _ in 0..MOST_IN_ONE_EVENT {
            let Some(id) = self.woken.lock().expect("there is one thread").pop_front() else {
                return;
            };
            let Some((mut task, waker)) = self.waiting.borrow_mut().remove(&id) else {
                continue;
            };
            if task
                .as_mut()
                .poll(&mut Context::from_waker(&waker))
                .is_pending()
            {
                self.waiting.borrow_mut().insert(id, (task, waker));
            }
        }
        panic!("the microtasks never end");
    }

    pub fn clear(&self) {
        self.waiting.take();
    }
}

/// Starts in a microtask.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    let tab = tab();
    if tab.is_dead() {
        return;
    }
    let tasks = &tab.tasks;
    tasks.last_id.update(|id| id + 1);
    let waker = Waker::from(Arc::new(Wakeup(tasks.last_id.get(), tasks.woken.clone())));
    waker.wake_by_ref();
    tasks
        .waiting
        .borrow_mut()
        .insert(tasks.last_id.get(), (Box::pin(task), waker));
}

/// What an `async` function of the app's returns.
pub fn promise(body: impl Future<Output = Returned> + 'static) -> Value {
    let promise = Promise::default();
    let settled = promise.clone();
    spawn(async move {
        let Settlement { outcome, alarms } = &*settled.0;
        let returned = body.await;
        outcome.replace(Some(returned));
        alarms.take().iter().for_each(|alarm| alarm.ring());
    });
    Value::Promise(promise)
}

pub async fn settled(returned: Returned) -> Returned {
    let alarm = Alarm::new();
    let awaited = Awaited::new(returned, alarm.clone());
    alarm.wait().await;
    awaited.take().expect("only the promise rings this alarm")
}

impl Awaited {
    /// `alarm` rings when the promise settles.
    pub fn new(returned: Returned, alarm: Rc<Alarm>) -> Self {
        let promise = match returned {
            Ok(Value::Promise(promise)) => promise,
            at_once => return Self::new(Ok(promise(async { at_once })), alarm),
        };
        match promise.0.outcome.borrow().is_some() {
            true => alarm.ring(),
            false => promise.0.alarms.borrow_mut().push(alarm),
        }
        let is_taken = Cell::new(false);
        Self { promise, is_taken }
    }

    pub fn is_settled(&self) -> bool {
        !self.is_taken.get() && self.promise.0.outcome.borrow().is_some()
    }

    pub fn take(&self) -> Option<Returned> {
        let outcome = self.promise.0.outcome.borrow().clone()?;
        (!self.is_taken.replace(true)).then_some(outcome)
    }
}

impl fmt::Debug for Promise {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Promise")
    }
}
